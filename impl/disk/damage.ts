/** Stored bytes are wrong in a way that no crash explains. The message names the file. */
export class DamageError extends Error {}

/** Gives `undefined`, which no codec accepts, for text that is not JSON. */
export function parseStored(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}
