import { shellQuote } from "../platform/text.ts";
import { type Invocation, type Launch, RUN_FOLDER } from "./backend.ts";
import { ulimitHolds } from "./gauge.ts";
import { hostProgram } from "./host-programs.ts";

/** The first program in every sandbox. The command is in a file, so bubblewrap can be started before it is known. */
export const START_COMMAND = ["/bin/sh", `${RUN_FOLDER}/start`];

/** Written to bubblewrap's standard error once the sandbox stands. Anything else there is bubblewrap's complaint. */
export const STARTED = "\x01";

/** The descriptor that holds the session's standard error until the command takes it over. */
const ERRORS_DESCRIPTOR = 6;

/** The descriptor on which the doorman is told what to run. */
const ORDERS_DESCRIPTOR = 7;

/** It waits for `purser shell`. Started from a subshell, it is not a child that the command knows nothing of. */
const DOORMAN = `(trap '' HUP INT QUIT TERM
while read -r order <&${ORDERS_DESCRIPTOR}; do eval "$order" ${ORDERS_DESCRIPTOR}<&- & done >/dev/null 2>&1 ${ERRORS_DESCRIPTOR}>&- &)
exec ${ORDERS_DESCRIPTOR}<&-`;

export function startScripts(launch: Launch, shell: string): Record<string, string> {
  const { processes } = launch.limits;
  // It is set in here because only here does it count this sandbox's processes alone. Shells differ over its letter.
  const limit = processes && ulimitHolds() ? [`{ ulimit -u ${processes} || ulimit -p ${processes}; } 2>/dev/null`] : [];
  const { start, ...others } = commandScripts(launch, shell, RUN_FOLDER);
  return { ...others, start: [...limit, DOORMAN, `printf '${STARTED}' >&2`, start].join("\n") };
}

/** Its streams are the named pipes in `folder`, one of which takes reports of how it is getting on. */
export function secondShellScripts(invocation: Invocation, shell: string, folder: string): Record<string, string> {
  const { start, ...others } = commandScripts(invocation, shell, folder, `echo terminal $$ >${folder}/status`);
  const lines = [
    `exec 5>${folder}/status <${folder}/input >${folder}/output ${ERRORS_DESCRIPTOR}>${folder}/errors`,
    "trap : HUP INT QUIT TERM",
    "echo started $$ >&5",
    `(exec 5>&-\n${start})`,
    "echo exited $? >&5",
  ];
  return { ...others, start: lines.join("\n") };
}

const whyMissing = (program: string) =>
  /\s/.test(program)
    ? `there is no program called "${program}". Leave out the quotes, or put sh -c before them.`
    : `${program} is not installed, or is in a folder that the session cannot see.`;

function commandScripts(
  { command, terminal, separateErrors, prelude = [] }: Invocation & Pick<Launch, "prelude">,
  shell: string,
  folder: string,
  onceInTerminal = "",
): { start: string } & Record<string, string> {
  const words = (command.length > 0 ? command : [shell]).map(shellQuote);
  const missing = shellQuote(`purser: ${whyMissing(command[0] ?? shell)}`);
  const run = [
    `exec 2>&${separateErrors ? ERRORS_DESCRIPTOR : 1} ${ERRORS_DESCRIPTOR}>&-`,
    ...prelude,
    `command -v -- ${words[0]} >/dev/null || { printf '%s\\n' ${missing} >&2; exit 127; }`,
    `exec ${words.join(" ")}`,
  ];
  if (!terminal) return { start: run.join("\n") };

  // The terminal is made inside, by script(1), so the session holds no descriptor of any terminal on the host.
  return {
    start: `PURSER_SHELL=$SHELL SHELL=/bin/sh exec ${hostProgram("script")} -qec '. ${folder}/start-in-terminal' /dev/null 2>&1`,
    "start-in-terminal": [
      "SHELL=$PURSER_SHELL; unset PURSER_SHELL",
      `${hostProgram("stty")} iutf8 columns ${terminal.columns} rows ${terminal.rows}`,
      onceInTerminal,
      // No prompt stands behind the command, so one that suspends itself on Ctrl-Z would hang the session. It is run as
      // a job, and brought straight back.
      "set -m",
      // Silences the shell's remarks on its job. Bash needs its standard error to find the terminal.
      '[ "$BASH_VERSION" ] || exec 2>/dev/null',
      `(. ${folder}/command); code=$?`,
      "while kill -0 %% 2>/dev/null; do fg >/dev/null; code=$?; done",
      "exit $code",
    ].join("\n"),
    command: run.join("\n"),
  };
}
