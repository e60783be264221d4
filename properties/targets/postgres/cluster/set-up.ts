/** Makes a new cluster ready for traces: its schemas, the user's set-up, and what our checks need. */
import type { Build } from '../../../checks/coverage.js';
import type { Configuration } from '../../configuration/load.js';
import { type NameGuard, nameGuardOf } from '../client/foreign-names.js';
import { TOOL_SCHEMA } from '../client/provisions.js';
import { runSetUp } from '../client/set-up.js';
import { installStorageCheck } from '../client/storage-check.js';
import type { Cluster } from './cluster.js';
import { provide } from './features.js';
import { installCounter } from './insert-records.js';
import { SET_UP_SCHEMA, TRACE_SCHEMA } from './settings.js';

/** Gives the guard of the names that are taken by then. */
export async function setUpCluster(
  cluster: Cluster,
  build: Build,
  configuration: Configuration | undefined,
  timeoutMs: number,
): Promise<NameGuard> {
  // A trace's session may name things that are yet to be set up.
  const connection = await cluster.connect([], timeoutMs);
  await connection.run(`CREATE SCHEMA ${TRACE_SCHEMA}; CREATE SCHEMA ${TOOL_SCHEMA}`);
  if (configuration) await runSetUp(connection, configuration, SET_UP_SCHEMA);
  await provide(cluster, connection, build);
  await installStorageCheck(connection, build);
  await installCounter(connection);
  const guard = await nameGuardOf(connection, SET_UP_SCHEMA);
  await connection.run('CHECKPOINT');
  await connection.close();
  return guard;
}
