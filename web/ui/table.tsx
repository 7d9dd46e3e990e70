import type { Key, MouseEvent, ReactNode } from "react";
import { classes } from "./classes.ts";
import { Link, useGo } from "./link.tsx";

export interface Column<Row> {
  /** Empty for a column of buttons. */
  title: string;
  cell(row: Row): ReactNode;
  /** Takes the room that the others leave, and cuts its text short. By default the first does. */
  grow?: boolean;
  /** For figures and buttons. */
  right?: boolean;
  /** Left out on a phone. */
  minor?: boolean;
}

export interface TableProps<Row> {
  label: string;
  columns: Column<Row>[];
  rows: readonly Row[];
  rowKey(row: Row): Key;
  /** Where a row leads. Its first cell becomes the link, which j and k move between. */
  to?(row: Row): string | undefined;
  /** Shown in place of a table with no rows. */
  empty?: ReactNode;
}

export function Table<Row>({ label, columns, rows, rowKey, to, empty }: TableProps<Row>) {
  const go = useGo();
  if (rows.length === 0 && empty) return empty;
  const anyGrows = columns.some(({ grow }) => grow);
  const classOf = ({ grow, right, minor }: Column<Row>, at: number) =>
    classes((anyGrows ? grow : at === 0) && "grow", right && "right", minor && "minor");
  const open = (target: string) => (event: MouseEvent) => {
    const isTaken = (event.target as Element).closest("a, button, input, select, label, summary, dialog");
    if (!isTaken && getSelection()?.isCollapsed) go(target);
  };
  return (
    <div className="card flush table">
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map((column, at) => (
              <th key={column.title} scope="col" className={classOf(column, at)}>
                {column.title || <span className="unseen">Actions</span>}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => {
            const target = to?.(row);
            return (
              <tr key={rowKey(row)} className={target && "leads"} onClick={target ? open(target) : undefined}>
                {columns.map((column, at) => (
                  <td key={column.title} className={classOf(column, at)}>
                    {at === 0 && target ? (
                      <Link to={target} data-row>
                        {column.cell(row)}
                      </Link>
                    ) : (
                      column.cell(row)
                    )}
                  </td>
                ))}
              </tr>
            );
          })}
        </tbody>
      </table>
    </div>
  );
}
