//! Lists of cards.

use simpoll_core::{AccountName, CardCategory, Iccid, NetworkStatus, RealName, StopReason, Tags};

use crate::{
    Cell, Column, Row,
    cell::{is_scientific_notation, rounded, without_zero_fraction},
};

/// What a file says about a card. `None` stands for an empty cell, or for no such column.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CardRow {
    pub iccid: Iccid,
    pub msisdn: Option<String>,
    pub imsi: Option<String>,
    pub note: Option<String>,
    pub tags: Option<Tags>,
    pub account: Option<AccountName>,
    pub card_category: Option<CardCategory>,
    pub pool: Option<String>,
    pub real_name_status: Option<RealName>,
    pub network_status: Option<NetworkStatus>,
    /// `None` too if an export says that the stop is somebody else's.
    pub stop_reasons: Option<Vec<StopReason>>,
}

impl CardRow {
    pub const COLUMNS: [Column; 12] = [
        Column::ICCID,
        MSISDN,
        IMSI,
        NOTE,
        TAGS,
        ACCOUNT,
        CATEGORY,
        POOL,
        REAL_NAME,
        NETWORK,
        STOP_REASONS,
        OUR_STOP,
    ];

    pub fn parse(row: &Row) -> Result<Self, String> {
        let network_status = row.value(&NETWORK, |cell| cell.choice(NETWORK_STATUSES))?;
        let stop_reasons = row
            .value(&STOP_REASONS, |cell| cell.items().map(|item| item.choice(REASONS)).collect())?;
        if stop_reasons.is_some() && network_status.is_none() {
            return Err("network_status: the value is missing, and stop_reasons needs it".into());
        }
        let is_ours = row.value(&OUR_STOP, |cell| cell.choice(YES_OR_NO))?.unwrap_or(true);
        Ok(Self {
            iccid: row.require(&Column::ICCID, Cell::iccid)?,
            msisdn: row.value(&MSISDN, msisdn)?,
            imsi: row.value(&IMSI, imsi)?,
            note: row.get(&NOTE, |cell| Ok(cell.text().to_owned()))?,
            tags: row.get(&TAGS, tags)?,
            account: row.get(&ACCOUNT, account)?,
            card_category: row.value(&CATEGORY, |cell| cell.choice(CATEGORIES))?,
            pool: row.value(&POOL, Cell::line)?,
            real_name_status: row.value(&REAL_NAME, |cell| cell.choice(REAL_NAME_STATUSES))?,
            network_status,
            stop_reasons: stop_reasons.filter(|_| is_ours),
        })
    }
}

const MSISDN: Column = Column::new(
    "msisdn",
    &[
        "phone number",
        "mobile number",
        "phone",
        "mobile",
        "msisdn号",
        "接入号",
        "接入号码",
        "电话号码",
        "手机号码",
        "手机号",
        "物联网号码",
        "业务号码",
        "号码",
        "电话",
    ],
);
const IMSI: Column = Column::new("imsi", &["imsi号", "imsi号码", "imsi码"]);
const NOTE: Column = Column::new(
    "note",
    &[
        "notes",
        "remark",
        "remarks",
        "comment",
        "comments",
        "memo",
        "备注",
        "备注信息",
        "備註",
        "说明",
    ],
);
const TAGS: Column = Column::new("tags", &["tag", "labels", "label", "标签"]);
const ACCOUNT: Column = Column::new(
    "account",
    &["carrier account", "运营商账户", "运营商账号", "账户", "帐户", "账号"],
);
const CATEGORY: Column =
    Column::new("card_category", &["category", "卡类别", "卡分类", "卡业务类型", "类别"]);
pub(crate) const POOL_ALIASES: &[&str] = &["pool name", "流量池", "流量池名称", "共享池"];
const POOL: Column = Column::new("pool", POOL_ALIASES);
const REAL_NAME: Column = Column::new(
    "real_name_status",
    &["real name", "verified", "实名状态", "实名认证状态", "是否实名", "实名认证", "实名"],
);
const NETWORK: Column = Column::new(
    "network_status",
    &["card status", "sim status", "网络状态", "卡状态", "sim卡状态"],
);
const STOP_REASONS: Column = Column::new("stop_reasons", &["stop reason", "停机原因"]);
const OUR_STOP: Column = Column::new("our_stop", &[]);

const YES_OR_NO: &[(bool, &[&str])] =
    &[(true, &["true", "yes", "1"]), (false, &["false", "no", "0"])];

const CATEGORIES: &[(CardCategory, &[&str])] = &[
    (CardCategory::Normal, &["normal", "普通", "普通卡"]),
    (CardCategory::Industry, &["industry", "行业", "行业卡"]),
];

const REAL_NAME_STATUSES: &[(RealName, &[&str])] = &[
    (RealName::Unverified, &["0", "unverified", "no", "n", "false", "未实名", "未认证", "否"]),
    (RealName::Verified, &["1", "verified", "yes", "y", "true", "已实名", "已认证", "是"]),
];

const NETWORK_STATUSES: &[(NetworkStatus, &[&str])] = &[
    (NetworkStatus::Unknown, &["unknown", "未知"]),
    (NetworkStatus::Inactive, &["inactive", "未激活", "待激活", "可激活", "库存", "沉默期"]),
    (NetworkStatus::Active, &["active", "activated", "正常", "已激活", "在用", "正使用", "使用中"]),
    (NetworkStatus::Stopped, &["stopped", "suspended", "停机", "已停机", "停用", "已停用"]),
    (
        NetworkStatus::Cancelled,
        &["cancelled", "canceled", "terminated", "销户", "已销户", "注销", "已注销", "拆机"],
    ),
];

const REASONS: &[(StopReason, &[&str])] = &[
    (StopReason::Manual, &["manual", "手动", "手动停机", "人工停机"]),
    (StopReason::Fraud, &["fraud", "欺诈", "涉诈"]),
    (StopReason::Unpaid, &["unpaid", "欠费"]),
    (StopReason::Lost, &["lost", "挂失", "丢失"]),
    (StopReason::Replaced, &["replaced", "换卡", "已换卡"]),
    (StopReason::Exhausted, &["exhausted", "用尽", "流量用尽", "超套"]),
    (StopReason::Expired, &["expired", "到期", "过期", "套餐到期"]),
    (StopReason::NoPackage, &["no_package", "nopackage", "无套餐"]),
    (StopReason::Unverified, &["unverified", "未实名"]),
];

fn account(cell: Cell) -> Result<AccountName, String> {
    cell.code()?.parse::<AccountName>().map_err(|error| error.to_string())
}

fn tags(cell: Cell) -> Result<Tags, String> {
    Tags::try_from(cell.items().map(|item| item.text().to_owned()).collect::<Vec<_>>())
        .map_err(|error| error.to_string())
}

fn msisdn(cell: Cell) -> Result<String, String> {
    let code = cell.code()?;
    let (plus, number) = code.split_at(usize::from(code.starts_with('+')));
    digits(number).map(|digits| [plus, &digits].concat())
}

fn imsi(cell: Cell) -> Result<String, String> {
    digits(&cell.code()?)
}

/// Drops the marks that group a number's digits.
fn digits(code: &str) -> Result<String, String> {
    let digits = without_zero_fraction(code).replace([' ', '-', '(', ')', ','], "");
    if !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()) {
        Ok(digits)
    } else if is_scientific_notation(code) {
        Err(rounded(code))
    } else {
        Err(format!("{code:?} is not made of digits"))
    }
}
