import { Link } from "react-router";
import { api, LIVE, type Schema, useQuery } from "../api/client";
import { count, dateTime, decimal, list, NONE, relative } from "../lib/format";
import { t } from "../lib/language";
import { ACCOUNT_STATES, CHANGES, ENFORCEMENT, JOBS, labelOf, type Terms } from "../lib/terms";
import { WORDS } from "../lib/words";
import { asking } from "../ui/Actions";
import { Notice } from "../ui/Notice";
import { Page, Panel } from "../ui/Page";
import { Empty, Loaded } from "../ui/states";
import { Facts, Figure, Noted, Status, When } from "../ui/values";

const FACTS = { real_name: JOBS.realname, usage: JOBS.carddata, status: JOBS.status } satisfies Terms<Schema["Fact"]>;

const CONNECTORS = {
  gateway: t("Your own gateway", "自建网关"),
  "china-mobile": t("China Mobile", "中国移动"),
  "china-unicom": t("China Unicom", "中国联通"),
  "china-telecom": t("China Telecom", "中国电信"),
  aliyun: t("Alibaba Cloud", "阿里云"),
  cisco: "Cisco IoT Control Center",
};

export default function Accounts() {
  const accounts = useQuery("get", "/accounts", {}, LIVE);
  return (
    <Page
      title={t("Accounts", "运营商通道")}
      about={t(
        "Your accounts at carriers. They and their secrets are set in simpoll.toml.",
        "每个通道对应一个运营商账号，其参数和密钥在 simpoll.toml 中配置。",
      )}
    >
      <Loaded query={accounts}>
        {({ items }) =>
          items.length === 0 ? (
            <Panel>
              <Empty>
                {t(
                  "No account yet. Run simpoll init, fill one in, and restart.",
                  "尚未配置通道。请执行 simpoll init，填写后重启。",
                )}
              </Empty>
            </Panel>
          ) : (
            <div className="halves">
              {items.map((account) => (
                <Account key={account.name} account={account} />
              ))}
            </div>
          )
        }
      </Loaded>
    </Page>
  );
}

function Account({ account }: { account: Schema["AccountView"] }) {
  const { name, pause, hold } = account;
  const verb = pause ? "resume" : "pause";
  const toggle = asking<Schema["Reason"]>({
    label: pause ? t("Resume calls", "恢复调用") : t("Pause calls", "暂停调用"),
    role: "admin",
    about:
      !pause &&
      t(
        "No worker calls this carrier, not even to stop or resume a card. Cards keep their place.",
        "暂停后所有节点都不再调用该通道，包括停复机。卡片的排队顺序保持不变。",
      ),
    fields: [{ name: "reason", label: WORDS.reason, required: true }],
    submit: (body) => api.POST(`/accounts/{name}/${verb}`, { params: { path: { name } }, body }),
  });
  const noLimit = t("No limit", "不限");

  return (
    <Panel
      title={name}
      about={labelOf<string>(CONNECTORS, account.connector)}
      extra={<Status of={ACCOUNT_STATES} value={account.state} />}
      actions={[toggle]}
    >
      <div className="stack">
        {pause && <Notice tone="warn">{[pause.operator, dateTime(pause.at), pause.reason].join(" · ")}</Notice>}
        {hold && (
          <Notice tone={hold.cause === "down" ? "bad" : "warn"}>
            <Noted note={t(`Next try: ${relative(hold.until)}`, `下次尝试：${relative(hold.until)}`)}>
              {hold.message}
            </Noted>
          </Notice>
        )}
        <div className="row apart">
          <Figure label={t("Calls a second", "每秒请求")} value={decimal(account.rate)} />
          <Figure label={WORDS.backlog} value={count(account.backlog)} />
          <Figure
            label={t("Errors, last minute", "近一分钟错误")}
            value={count(account.account_errors_1m + account.card_errors_1m)}
          />
        </div>
        <Facts
          of={[
            [t("Stops and resumes", "停复机方式"), <Status of={ENFORCEMENT} value={account.enforcement} />],
            [t("Rate limit", "每秒请求上限"), account.max_rate ? decimal(account.max_rate) : noLimit],
            [t("Calls at once", "并发上限"), account.max_concurrency ?? noLimit],
            [t("Cards in a call", "单次请求卡数"), account.batch_size],
            [t("Checks", "支持的检查"), list(account.supported_checks.map((fact) => FACTS[fact])) || NONE],
            [t("Commands", "支持的指令"), list(account.supported_changes.map((change) => CHANGES[change])) || NONE],
            [
              WORDS.lastError,
              account.last_error && <Noted note={<When at={account.last_error_at} />}>{account.last_error}</Noted>,
            ],
          ]}
        />
        <Link to={`/cards?${new URLSearchParams({ account: name })}`}>{t("Show its cards", "查看该通道的卡片")} →</Link>
      </div>
    </Panel>
  );
}
