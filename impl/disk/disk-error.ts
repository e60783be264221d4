/** The operating system turned a call down. The message names the file and the cause. */
export class DiskError extends Error {}
