import { LeftOutlined, RightOutlined } from "@ant-design/icons";
import { useQuery } from "@tanstack/react-query";
import { Button, Table } from "antd";
import { type ComponentProps, type Key, type ReactNode, useState } from "react";
import { bodyOf, LIVE, type QueryOf } from "../api/client";
import { t } from "../lib/language";
import { type Action, Actions } from "./Actions";
import { Empty, Loaded } from "./states";

const PAGE_SIZE = 20;

export type Column<Row> = [title: string, cell: (row: Row) => ReactNode, kind?: "number" | "prose"];

interface RowsProps<Row> {
  columns: Column<Row>[];
  rowKey: (row: Row) => Key;
  empty: ReactNode;
  actions?: (row: Row) => Action[];
  /** How many of a row's actions get a button. */
  buttons?: number;
  selection?: { keys: Key[]; onChange: (keys: Key[]) => void };
}

interface ListProps<Row> extends RowsProps<Row> {
  /** Names the list and its filter. When it changes, paging starts over. */
  source: unknown[];
  load: (paging: Pick<QueryOf<"list_cards">, "cursor" | "limit">) => Promise<{
    data?: { items: Row[]; next_cursor?: string | null };
  }>;
}

/** A table that loads itself, a page at a time, by cursor. */
export function List<Row extends object>(props: ListProps<Row>) {
  return <Pages key={JSON.stringify(props.source)} {...props} />;
}

function Pages<Row extends object>({ source, load, ...table }: ListProps<Row>) {
  const [cursors, setCursors] = useState<string[]>([]);
  const cursor = cursors.at(-1);
  const page = useQuery({
    queryKey: ["list", source, cursor],
    queryFn: () => bodyOf(load({ cursor, limit: PAGE_SIZE })),
    placeholderData: (previous) => previous,
    ...LIVE,
  });
  const next = page.isPlaceholderData ? null : page.data?.next_cursor;

  return (
    <>
      <Loaded query={page}>
        {({ items }) => (
          <Rows
            {...table}
            rows={items}
            empty={
              next ? t("None so far. The next page searches on.", "本页没有匹配项，可翻页继续查找。") : table.empty
            }
          />
        )}
      </Loaded>
      {(cursor ?? next) && (
        <div className="pager">
          <span className="muted">{t(`Page ${cursors.length + 1}`, `第 ${cursors.length + 1} 页`)}</span>
          <Button
            icon={<LeftOutlined />}
            aria-label={t("Previous page", "上一页")}
            disabled={!cursor}
            onClick={() => setCursors(cursors.slice(0, -1))}
          />
          <Button
            icon={<RightOutlined />}
            aria-label={t("Next page", "下一页")}
            disabled={!next}
            onClick={() => next && setCursors([...cursors, next])}
          />
        </div>
      )}
    </>
  );
}

/** On a phone each row becomes a card, whose cells are labelled by the style sheet from `data-label`. */
export function Rows<Row extends object>(props: RowsProps<Row> & { rows: Row[] }) {
  const { rows, columns, rowKey, empty, actions, buttons = 2, selection } = props;
  if (rows.length === 0) return <Empty>{empty}</Empty>;

  const shown: ComponentProps<typeof Table<Row>>["columns"] = columns.map(([title, cell, kind]) => ({
    key: title,
    title,
    className: kind,
    onCell: (): object => ({ "data-label": title }),
    render: (_, row) => <div>{cell(row)}</div>,
  }));
  if (actions) {
    shown.push({
      key: "actions",
      title: <span className="unseen">{t("Actions", "操作")}</span>,
      className: "actions",
      render: (_, row) => <Actions of={actions(row)} buttons={buttons} quiet />,
    });
  }
  const rowSelection = selection && {
    selectedRowKeys: selection.keys,
    onChange: selection.onChange,
    preserveSelectedRowKeys: true,
    getTitleCheckboxProps: () => ({ "aria-label": t("Select this page", "全选本页") }),
    getCheckboxProps: (row: Row) => ({ "aria-label": `${t("Select", "选择")} ${rowKey(row)}` }),
  };
  return (
    // It scrolls sideways, which a keyboard can only do once it has the focus.
    <div className="rows" tabIndex={0}>
      <Table dataSource={rows} columns={shown} rowKey={rowKey} pagination={false} rowSelection={rowSelection} />
    </div>
  );
}
