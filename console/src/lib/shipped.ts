import { isChinese } from "./language";

/** A new installation's configs and alert rules have English names, until somebody renames them. */
const CHINESE = new Map([
  ["Unverified cards", "未实名卡"],
  ["Verified cards", "已实名卡"],
  ["Industry cards", "行业卡"],
  ["Carrier account is down", "运营商通道不可用"],
  ["Redis is down", "Redis 不可用"],
  ["The brake holds stops", "批量停机被拦截"],
  ["Stops or resumes are stuck", "停复机指令卡住"],
  ["Many checks fail", "检查失败率过高"],
  ["Checks are late", "轮询延迟过大"],
  ["Cards are not being checked", "轮询及时率过低"],
  ["The carrier is slow", "运营商响应缓慢"],
  ["All slots are taken", "并发已满"],
  ["Configs ask for more than the limits allow", "轮询需求超出通道容量"],
  ["A channel or subscription is failing", "通知或推送持续失败"],
  ["Packages are running out", "套餐即将用尽"],
  ["Stopped cards were found live", "应停机的卡仍在网"],
]);

export function localName(name = "") {
  return (isChinese && CHINESE.get(name)) || name;
}
