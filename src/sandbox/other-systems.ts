import { Failure } from "../platform/failure.ts";

const STEPS: Partial<Record<NodeJS.Platform, [system: string, ...steps: string[]]>> = {
  darwin: [
    "macOS",
    "Lima gives you a Linux that shares your project folder:",
    "  brew install lima",
    '  limactl start --name purser --mount-only "$PWD:w" template:debian',
    "  limactl shell purser",
  ],
  win32: ["Windows", "WSL2 gives you one:", "  wsl --install -d Debian", "  wsl -d Debian"],
};

export function requireLinux(platform = process.platform): void {
  if (platform === "linux") return;
  const [system, ...steps] = STEPS[platform] ?? [platform, "Use a Linux virtual machine."];
  throw new Failure({
    code: "needs-linux",
    message: `Sessions need Linux, and this is ${system}. purser gate, merge and stack work here as they are.`,
    fix: [
      "If your team has a server, purser run --server URL runs the session there, from this folder.",
      ...steps,
      "Then install Purser there. Each step is in docs/teams/remote.md, in Purser's package.",
    ].join("\n"),
  });
}
