/**
 * Reads a `postgres://` URL by libpq's grammar. In a mistyped one, any part may be a piece of the
 * password, so no complaint quotes anything.
 */
import { InputError } from '../../../traces/errors.js';

/** What a URL can say, and the variable that speaks where it is silent. */
export const VARIABLES = {
  host: 'PGHOST',
  port: 'PGPORT',
  user: 'PGUSER',
  password: 'PGPASSWORD',
  dbname: 'PGDATABASE',
  options: 'PGOPTIONS',
  passfile: 'PGPASSFILE',
  sslmode: 'PGSSLMODE',
  sslrootcert: 'PGSSLROOTCERT',
  sslcert: 'PGSSLCERT',
  sslkey: 'PGSSLKEY',
} as const;

export type Parameter = keyof typeof VARIABLES;

export interface ServerUrl {
  readonly parameters: Partial<Record<Parameter, string>>;
  /** As it was typed, less the password. */
  readonly printable: string;
}

/** Providers put these in the URLs that they hand out. bulkcheck has its own values for them. */
const IGNORED = ['application_name', 'connect_timeout'];

const GRAMMAR =
  /^(?<scheme>\w+:\/\/)(?:(?<user>[^:@/?=]*)(?::(?<password>[^@/?]*))?@)?(?<place>(?<host>\[[\w:.%]+\]|[^:@/?=,]*)(?::(?<port>\d*))?(?:\/(?<dbname>[^:@?=]*))?)(?:\?(?<query>[^@?]*))?$/;

export function parseUrl(url: string): ServerUrl {
  const parts: Partial<Record<string, string>> | undefined = GRAMMAR.exec(url)?.groups;
  if (parts === undefined) {
    throw new InputError(
      '--target: expected postgres://USER:PASSWORD@HOST:PORT/DATABASE?NAME=VALUE, with one host, ' +
        'and with any of @ / ? : = inside a part percent-encoded',
    );
  }
  const parameters: Partial<Record<Parameter, string>> = {};
  for (const name of ['user', 'password', 'host', 'port', 'dbname'] as const) {
    if (parts[name]) parameters[name] = decoded(parts[name]);
  }
  parameters.host &&= parameters.host.replace(/^\[(.*)\]$/, '$1');
  const shown = [];
  for (const pair of parts.query ? parts.query.split('&') : []) {
    const [, name = '', value = ''] = /^(\w+)=(.*)$/s.exec(pair) ?? [];
    if (IGNORED.includes(name)) continue;
    if (!isParameter(name)) {
      const names = Object.keys(VARIABLES).join(', ');
      throw new InputError(`--target: expected NAME=VALUE after ? or &, with NAME one of ${names}`);
    }
    parameters[name] = decoded(value);
    if (name === 'password') continue;
    if (/password\s*=/i.test(value)) throw new InputError('--target: expected & before password=');
    shown.push(pair);
  }
  const user = parts.user ? `${parts.user}@` : '';
  const query = shown.length > 0 ? `?${shown.join('&')}` : '';
  return { parameters, printable: `${parts.scheme}${user}${parts.place}${query}` };
}

function isParameter(name: string): name is Parameter {
  return Object.hasOwn(VARIABLES, name);
}

function decoded(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    throw new InputError('--target: the URL has a % that starts no character; write it as %25');
  }
}
