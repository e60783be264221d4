/** What is wrong at one line of a script. `read.ts` adds the file's name. */
export class ScriptFault extends Error {
  constructor(
    readonly line: number,
    message: string,
  ) {
    super(message);
  }
}
