/** Where the user's server is and how to log in, from the URL and then the PG variables. */
import { homedir, userInfo } from 'node:os';
import { join } from 'node:path';
import type { ConnectionOptions } from 'node:tls';
import { InputError } from '../../../traces/errors.js';
import { readInput } from '../../../traces/files/input.js';
import { type Login, passwordIn } from './password-file.js';
import { type Parameter, VARIABLES, parseUrl } from './url.js';

export interface Endpoint extends Login {
  readonly printable: string;
  readonly options?: string;
  /** Called only if the server asks. */
  readonly password: () => string;
  /** The ways to connect, in the order in which to try them. */
  readonly transports: readonly (ConnectionOptions | false)[];
}

/** With one of these, psql could reach another server than we would. */
const UNSUPPORTED = ['PGSERVICE', 'PGHOSTADDR'];

export function endpointOf(url: string, env: NodeJS.ProcessEnv): Endpoint {
  const { parameters, printable } = parseUrl(url);
  const get = (name: Parameter): string | undefined =>
    parameters[name] || env[VARIABLES[name]] || undefined;
  const refusal = (name: Parameter, why: string): InputError =>
    new InputError(`${parameters[name] ? `--target: ${name}` : VARIABLES[name]}: ${why}`);

  const unsupported = UNSUPPORTED.find((name) => env[name]);
  if (unsupported) throw new InputError(`${unsupported} is not supported; unset it`);
  const host = get('host');
  // Whatever listens on a default socket is not a server that the user has named.
  if (host === undefined) throw new InputError('--target: name a host in the URL or in PGHOST');
  if (host.includes(',')) throw refusal('host', 'expected one host');
  const port = Number(get('port') ?? 5432);
  if (!Number.isInteger(port) || port < 1 || port > 65_535) {
    throw refusal('port', 'expected a number from 1 to 65535');
  }
  const user = get('user') ?? userInfo().username;
  const login = { host, port, user, database: get('dbname') ?? user };

  const password = (): string => {
    const file = get('passfile') ?? join(homedir(), '.pgpass');
    const found = get('password') ?? passwordIn(file, login);
    if (found !== undefined) return found;
    throw new Error(`it asks for a password, and there is none in the URL, PGPASSWORD or ${file}`);
  };
  const transports = transportsOf(get, (why) => refusal('sslmode', why));
  return {
    ...login,
    printable,
    options: get('options'),
    password,
    // A Unix socket never has TLS, whatever the mode.
    transports: host.startsWith('/') ? [false] : transports,
  };
}

/** The modes mean what they do in libpq. The driver's own reading of them is another. */
function transportsOf(
  get: (name: Parameter) => string | undefined,
  refusal: (why: string) => InputError,
): Endpoint['transports'] {
  const read = (path?: string): Buffer | undefined =>
    path === undefined || path === 'system' ? undefined : readInput(path);
  const root = get('sslrootcert');
  const mode = get('sslmode') ?? (root === 'system' ? 'verify-full' : 'prefer');
  if (mode === 'disable') return [false];
  const files = { ca: read(root), cert: read(get('sslcert')), key: read(get('sslkey')) };
  const anyName = { ...files, rejectUnauthorized: !!root, checkServerIdentity: () => undefined };
  switch (mode) {
    case 'allow':
      return [false, anyName];
    case 'prefer':
      return [anyName, false];
    case 'require':
      return [anyName];
    case 'verify-ca':
      if (!files.ca) throw refusal('verify-ca needs a file in sslrootcert or PGSSLROOTCERT');
      return [anyName];
    case 'verify-full':
      return [{ ...files, rejectUnauthorized: true }];
    default:
      throw refusal('expected disable, allow, prefer, require, verify-ca or verify-full');
  }
}
