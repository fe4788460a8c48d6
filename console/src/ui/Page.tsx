import { Tabs } from "antd";
import type { ReactNode } from "react";
import { Link, useSearchParams } from "react-router";
import { type Action, Actions } from "./Actions";

interface PageProps {
  title: string;
  /** The list that this page is an item of. */
  parent?: { to: string; label: string };
  about?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, parent, about, actions, children }: PageProps) {
  return (
    <div className="stack">
      <title>{`${title} · simpoll`}</title>
      <div className="page-head">
        <div>
          {parent && <Link to={parent.to}>← {parent.label}</Link>}
          <h1>{title}</h1>
          {about && <div className="muted">{about}</div>}
        </div>
        <div className="row">{actions}</div>
      </div>
      {children}
    </div>
  );
}

interface PanelProps {
  title?: string;
  about?: ReactNode;
  extra?: ReactNode;
  actions?: Action[];
  /** For a table, which brings its own margins. */
  flush?: boolean;
  children: ReactNode;
}

export function Panel({ title, about, extra, actions, flush, children }: PanelProps) {
  return (
    <section className="panel">
      {(title ?? about) && (
        <div className="panel-head">
          <div>
            {title && <h2>{title}</h2>}
            {about && <div className="muted small">{about}</div>}
          </div>
          <div className="row">
            {extra}
            {actions && <Actions of={actions} />}
          </div>
        </div>
      )}
      <div className={flush ? undefined : "panel-body"}>{children}</div>
    </section>
  );
}

/** Tabs whose choice is kept in the address. Each tab starts with no filter. */
export function PageTabs({ tabs }: { tabs: Record<string, [label: string, content: ReactNode]> }) {
  const [params, setParams] = useSearchParams();
  const items = Object.entries(tabs).map(([key, [label, content]]) => ({
    key,
    label,
    children: <div className="stack">{content}</div>,
  }));
  const active = items.find(({ key }) => key === params.get("tab")) ?? items[0];
  return <Tabs items={items} activeKey={active?.key} onChange={(tab) => setParams({ tab })} destroyOnHidden />;
}
