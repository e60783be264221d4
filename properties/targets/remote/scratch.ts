/**
 * All that we make on the user's server bears one random name: a database if the role may create
 * one, a schema for traces, a schema for what is set up, and the connections.
 */
import { setTimeout } from 'node:timers/promises';
import pg from 'pg';
import type { Connection } from '../postgres/connection.js';
import { POLL_MS, Server, reasonOf } from './server.js';
import { obstaclesIn } from './survey.js';

const INSUFFICIENT_PRIVILEGE = '42501';
/** Someone who has pressed Ctrl-C is waiting. */
const REMOVAL_TIMEOUT_MS = 15_000;

/** The schema of the traces is dropped after each one, so what is set up lives in another. */
export interface Schemas {
  readonly traces: string;
  readonly setUp: string;
}

export function schemasOf({ name }: Server): Schemas {
  return { traces: name, setUp: `${name}_setup` };
}

/** Returns the database in which the schemas are to be. */
export async function claimDatabase(
  server: Server,
  admin: Connection,
  release: number,
): Promise<string> {
  const locale = `LC_COLLATE 'C' LC_CTYPE 'C'${release >= 15 ? ' LOCALE_PROVIDER libc' : ''}`;
  try {
    await admin.run(`CREATE DATABASE ${server.name} TEMPLATE template0 ENCODING 'UTF8' ${locale}`);
    return server.name;
  } catch (error) {
    if (!(error instanceof pg.DatabaseError) || error.code !== INSUFFICIENT_PRIVILEGE) throw error;
  }
  const obstacles = await obstaclesIn(admin);
  if (obstacles.length === 0) return server.endpoint.database;
  const problem = `the role may not create a database, and this one will not do: ${obstacles.join('; ')}`;
  throw new Error(`${problem}. Give the role CREATEDB, or name another database`);
}

/** Ends our other sessions, which may be running a statement that nobody waits for. */
export async function endSessions(
  { name, timeoutMs }: Server,
  survivor: Connection,
): Promise<void> {
  const terminate = `
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE application_name = $1 AND usename = session_user AND pid <> pg_backend_pid()`;
  const deadlineMs = performance.now() + timeoutMs;
  while ((await survivor.rows(terminate, [name])).length > 0) {
    if (performance.now() > deadlineMs) throw new Error('a session does not end');
    await setTimeout(POLL_MS);
  }
}

/** It may be called at any stage. A failure must not hide the verdict, so it is only reported. */
export async function removeScratch({ endpoint, name, timeoutMs }: Server): Promise<void> {
  const server = new Server(endpoint, name, Math.min(timeoutMs, REMOVAL_TIMEOUT_MS));
  const { traces, setUp } = schemasOf(server);
  const dropDatabase = `DROP DATABASE IF EXISTS ${name}`;
  const dropSchemas = `DROP SCHEMA IF EXISTS ${traces}, ${setUp} CASCADE`;
  let admin;
  try {
    const settings = ['lock_timeout=0', 'statement_timeout=0'];
    admin = await server.connectPatiently(endpoint.database, settings);
    await endSessions(server, admin);
    await admin.run(dropDatabase);
    await admin.run(dropSchemas);
  } catch (error) {
    console.error(`bulkcheck: ${endpoint.printable}: cannot clean up: ${reasonOf(error)}`);
    console.error(`bulkcheck: to do it yourself, run: ${dropDatabase}; ${dropSchemas};`);
  } finally {
    await admin?.close();
  }
}
