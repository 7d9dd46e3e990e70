import { numberIn, type Values } from "./command.ts";

/** The flags that `run` and `resume` share. */
export const LIMIT_OPTIONS = {
  "max-processes": { value: "N", help: "The most processes and threads (4096)" },
  "max-memory": { value: "SIZE", help: "The most memory, such as 8GB (three quarters of the machine's)" },
  "max-disk": { value: "SIZE", help: "The most that it may write (until the disk is nearly full)" },
} as const;

export function limitSettings(values: Values<typeof LIMIT_OPTIONS>) {
  return {
    max_processes: numberIn(values, "max-processes"),
    max_memory: values["max-memory"],
    max_disk: values["max-disk"],
  };
}
