// What shows in place of content that is on its way, absent, or could not be had.

import { DisconnectOutlined, InboxOutlined } from "@ant-design/icons";
import { Button, Skeleton } from "antd";
import { Component, type ReactNode } from "react";
import { Refusal } from "../api/client";
import { t } from "../lib/language";
import { Notice } from "./Notice";

interface Query<T> {
  data: T | undefined;
  error: unknown;
  refetch: () => unknown;
}

/** An answer that has gone stale stays on the screen, under a warning. */
export function Loaded<T>({ query, children }: { query: Query<T>; children: (data: T) => ReactNode }) {
  if (query.data === undefined) return query.error ? <Failure query={query} /> : <Loading />;
  return (
    <>
      {query.error != null && (
        <Notice tone="warn">
          {t("This may be out of date. ", "数据可能已过时。")}
          {explain(query.error)}
        </Notice>
      )}
      {children(query.data)}
    </>
  );
}

export function Loading() {
  return (
    <div className="loading" role="status" aria-busy aria-label={t("Loading", "加载中")}>
      <Skeleton active title={false} paragraph={{ rows: 4 }} />
    </div>
  );
}

export function Empty({ children }: { children: ReactNode }) {
  return (
    <div className="placeholder">
      <InboxOutlined aria-hidden />
      <div>{children}</div>
    </div>
  );
}

export function Failure({ query }: { query: Omit<Query<unknown>, "data"> }) {
  return (
    <div className="placeholder" role="alert">
      <DisconnectOutlined aria-hidden />
      <div>{explain(query.error)}</div>
      <Button onClick={() => void query.refetch()}>{t("Try again", "重试")}</Button>
    </div>
  );
}

/** Keeps the navigation alive when a page fails, as it does when an upgrade has replaced its code. */
export class Boundary extends Component<{ children: ReactNode }> {
  state = { error: null };

  static getDerivedStateFromError(error: unknown) {
    return { error };
  }

  render() {
    const { error } = this.state;
    return error ? <Failure query={{ error, refetch: () => location.reload() }} /> : this.props.children;
  }
}

export function explain(error: unknown): string {
  if (!(error instanceof Refusal)) {
    return `${t("The server cannot be reached, or the page failed: ", "无法连接服务器，或页面出错：")}${String(error)}`;
  }
  switch (error.status) {
    case 401:
      return t("The token is unknown or revoked.", "令牌无效或已被吊销。");
    case 403:
      return t(`Not allowed: ${error.message}`, `没有权限：${error.message}`);
    case 404:
      return t(`Not found: ${error.message}`, `记录不存在：${error.message}`);
    case 503:
      return t("The database or Redis cannot be reached.", "数据库或 Redis 暂时不可用，请稍后重试。");
    default:
      return error.status < 500
        ? t(`Refused: ${error.message}`, `请求被拒绝：${error.message}`)
        : t(`The server failed: ${error.message}`, `服务器出错：${error.message}`);
  }
}
