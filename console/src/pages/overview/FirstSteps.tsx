import { CheckOutlined } from "@ant-design/icons";
import { Link } from "react-router";
import { useQuery } from "../../api/client";
import { t } from "../../lib/language";
import { Panel } from "../../ui/Page";

/** What a new installation shows in place of figures that would all be zero. */
export function FirstSteps() {
  const accounts = useQuery("get", "/accounts").data?.items;
  const channels = useQuery("get", "/alerts/channels").data?.items;
  const steps = [
    {
      page: "/accounts",
      title: t("Connect a carrier", "接入运营商"),
      text: t(
        "Add your account to simpoll.toml, and test it with simpoll doctor.",
        "在 simpoll.toml 中填写账号，再用 simpoll doctor 验证连通性。",
      ),
      done: accounts?.length,
    },
    {
      page: "/import",
      title: t("Import your cards", "导入卡片"),
      text: t(
        "A spreadsheet with a column of ICCIDs is enough. Polling starts at once.",
        "表格里有一列 ICCID 即可，导入后立即开始轮询。",
      ),
    },
    {
      page: "/packages",
      title: t("Give them packages", "订购套餐"),
      text: t(
        "A card is stopped when its data runs out, and resumed after a top-up.",
        "流量用尽自动停机，充值后自动复机。",
      ),
    },
    {
      page: "/alerts?tab=channels",
      title: t("Say where alerts go", "设置告警通知"),
      text: t(
        "DingTalk, WeCom, Feishu, email or a webhook. The rules are there already.",
        "支持钉钉、企业微信、飞书、邮件和 Webhook，常用规则已内置。",
      ),
      done: channels?.length,
    },
  ];
  return (
    <Panel
      title={t("Welcome to simpoll", "欢迎使用 simpoll")}
      about={t("There are no cards yet. Start here.", "还没有卡片，按以下步骤开始。")}
    >
      <ol className="first-steps">
        {steps.map(({ page, title, text, done }, index) => (
          <li key={page}>
            <span className={done ? "step done" : "step"}>
              {done ? <CheckOutlined aria-label={t("Done", "已完成")} /> : index + 1}
            </span>
            <h3>
              <Link to={page}>{title} →</Link>
            </h3>
            <p className="muted">{text}</p>
          </li>
        ))}
      </ol>
    </Panel>
  );
}
