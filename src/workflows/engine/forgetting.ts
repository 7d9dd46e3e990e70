/** Names the execution of one leg of a run. */
export const legKey = ({ id, leg }: { id: string; leg: number }) => `${id}/${leg}`;

export const WORKFLOW_NAME = "leg";

/**
 * The engine has no call that removes an execution. These statements do, and its steps go with it. `list` is a query
 * that gives the keys.
 */
export function forgetting(schema: string, list: string): string[] {
  const wanted = `namespace_id = 'default' and workflow_name = '${WORKFLOW_NAME}' and idempotency_key in (${list})`;
  const executions = `select id from ${schema}.workflow_runs where ${wanted}`;
  const steps = `select id from ${schema}.step_attempts where namespace_id = 'default' and workflow_run_id in (${executions})`;
  return [
    `delete from ${schema}.workflow_signals where namespace_id = 'default' and step_attempt_id in (${steps})`,
    `delete from ${schema}.workflow_runs where ${wanted}`,
  ];
}
