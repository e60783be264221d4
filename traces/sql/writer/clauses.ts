/** The parts that are present, with spaces between them. */
export function clauses(...parts: readonly (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(' ');
}
