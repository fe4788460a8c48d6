// The console's pages. Each loads when it is first opened, but for the overview, which must be quick.

import {
  ApiOutlined,
  AuditOutlined,
  BellOutlined,
  ClearOutlined,
  ClusterOutlined,
  ControlOutlined,
  CreditCardOutlined,
  DashboardOutlined,
  FieldTimeOutlined,
  ImportOutlined,
  KeyOutlined,
  PieChartOutlined,
  PoweroffOutlined,
  SendOutlined,
  ThunderboltOutlined,
} from "@ant-design/icons";
import { type ComponentType, lazy } from "react";
import type { Role } from "../api/roles";
import { t } from "../lib/language";
import Overview from "../pages/overview/Overview";

function page(path: string, label: string, Icon: ComponentType, View: ComponentType, role: Role = "viewer") {
  return { path, label, Icon, View, role };
}

export const SECTIONS = [
  { heading: "", pages: [page("/", t("Overview", "总览"), DashboardOutlined, Overview)] },
  {
    heading: t("Fleet", "卡片管理"),
    pages: [
      page(
        "/cards",
        t("Cards", "卡片"),
        CreditCardOutlined,
        lazy(() => import("../pages/cards/Cards")),
      ),
      page(
        "/packages",
        t("Packages", "套餐"),
        PieChartOutlined,
        lazy(() => import("../pages/packages/Packages")),
      ),
      page(
        "/pools",
        t("Pools", "流量池"),
        ClusterOutlined,
        lazy(() => import("../pages/packages/Pools")),
      ),
      page(
        "/stops",
        t("Stops and resumes", "停复机"),
        PoweroffOutlined,
        lazy(() => import("../pages/stops/Stops")),
      ),
      page(
        "/import",
        t("Import", "批量导入"),
        ImportOutlined,
        lazy(() => import("../pages/imports/Imports")),
      ),
    ],
  },
  {
    heading: t("Polling", "轮询"),
    pages: [
      page(
        "/configs",
        t("Polling configs", "轮询配置"),
        FieldTimeOutlined,
        lazy(() => import("../pages/configs/Configs")),
      ),
      page(
        "/concurrency",
        t("Concurrency", "并发控制"),
        ControlOutlined,
        lazy(() => import("../pages/Concurrency")),
      ),
      page(
        "/accounts",
        t("Accounts", "运营商通道"),
        ApiOutlined,
        lazy(() => import("../pages/Accounts")),
      ),
      page(
        "/triggers",
        t("Triggers", "手动检查"),
        ThunderboltOutlined,
        lazy(() => import("../pages/triggers/Triggers")),
      ),
    ],
  },
  {
    heading: t("System", "系统"),
    pages: [
      page(
        "/alerts",
        t("Alerts", "告警"),
        BellOutlined,
        lazy(() => import("../pages/alerts/Alerts")),
      ),
      page(
        "/events",
        t("Events", "事件推送"),
        SendOutlined,
        lazy(() => import("../pages/Events")),
      ),
      page(
        "/cleanup",
        t("Cleanup", "数据清理"),
        ClearOutlined,
        lazy(() => import("../pages/Cleanup")),
      ),
      page(
        "/audit",
        t("Audit log", "审计日志"),
        AuditOutlined,
        lazy(() => import("../pages/Audit")),
      ),
      page(
        "/tokens",
        t("Tokens", "访问令牌"),
        KeyOutlined,
        lazy(() => import("../pages/Tokens")),
        "admin",
      ),
    ],
  },
];

export const DETAIL_PAGES = [
  { path: "/cards/:iccid", View: lazy(() => import("../pages/card/Card")) },
  { path: "/triggers/:id", View: lazy(() => import("../pages/triggers/Trigger")) },
];
