import { usageFailure } from "../../platform/failure.ts";
import { printable } from "../../platform/text.ts";
import { command } from "../command.ts";
import { SCRIPTS } from "../completion/scripts.ts";
import { print } from "../output.ts";

const USAGE = "completion bash | zsh | fish | powershell";

export default command({
  usage: USAGE,
  operands: [1, 1],
  options: {},
  examples: [
    "completion bash > ~/.local/share/bash-completion/completions/purser",
    "completion zsh > ~/.zfunc/_purser",
    "completion fish > ~/.config/fish/completions/purser.fish",
    "completion powershell >> $PROFILE",
  ],
  async run(_, [shell = ""]) {
    if (Object.hasOwn(SCRIPTS, shell)) return void print(SCRIPTS[shell] ?? "");
    throw usageFailure(`There are no completions for ${printable(shell)}.`, `Usage: purser ${USAGE}`);
  },
});
