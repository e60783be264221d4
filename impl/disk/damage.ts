/** Stored bytes are wrong in a way that no crash explains. The message names the file. */
export class DamageError extends Error {}
