/** A move from one version to another, or the reason to stay. */
export type Plan =
  | { from: string; why: string }
  | { from: string; to: string; steps: string[]; carryOut(): Promise<{ backup: string | undefined }> };
