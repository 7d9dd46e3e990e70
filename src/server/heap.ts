import { setFlagsFromString } from "node:v8";

/*
 * Every relayed byte passes through a short-lived buffer, whose size V8 counts against the old generation. Left alone,
 * it marks the whole heap for each 20 MB that is relayed, which is nearly half of a download's CPU. These two settings
 * leave the buffers to the young generation's collector, and neither does so without the other.
 *
 * V8 refuses code that was compiled under other flags, Node's own modules included, so neither is in force while a
 * program loads.
 */

/** V8 reads this only as it starts. */
export const HEAP_ARGUMENT = "--initial-old-space-size=96";

export function forgetHeapArgument(): void {
  setFlagsFromString("--initial-old-space-size=0");
}

/** Collects after each 8 MB of buffers. Not an argument, because Node would not start if a later V8 dropped it. */
export function collectBuffersEarly(): void {
  setFlagsFromString("--scavenger-max-new-space-capacity-mb=4");
}
