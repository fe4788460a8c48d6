//! Lists of packages.

use chrono_tz::Tz;
use simpoll_core::{Iccid, OnExhausted, PackageId, Period, StartsOn, Terms};

use crate::{Cell, Column, Moment, Row, cards::POOL_ALIASES};

/// What a file says about a package.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PackageRow {
    pub iccid: Option<Iccid>,
    pub pool: Option<String>,
    pub reference: Option<String>,
    /// What the package had used when its list was exported. An opening balance wins over it.
    pub used_bytes: Option<i64>,
    /// Without the two times, which may need a zone.
    terms: Terms,
    starts_at: Option<Moment>,
    expires_at: Option<Moment>,
}

impl PackageRow {
    pub const COLUMNS: [Column; 17] = [
        Column::ICCID,
        POOL,
        REFERENCE,
        NAME,
        ALLOWANCE,
        PERIOD,
        CYCLE_DAY,
        ON_EXHAUSTED,
        THRESHOLDS,
        STARTS_AT,
        STARTS_ON,
        STARTS_AFTER,
        EXPIRES_AT,
        VALID_DAYS,
        VALID_CYCLES,
        OPENING,
        USED,
    ];

    pub fn parse(row: &Row) -> Result<Self, String> {
        let bytes = |cell: Cell| Ok(cell.size()?.bytes);
        Ok(Self {
            iccid: row.value(&Column::ICCID, Cell::iccid)?,
            pool: row.value(&POOL, Cell::line)?,
            reference: row.value(&REFERENCE, Cell::identifier)?,
            used_bytes: row.value(&USED, bytes)?,
            terms: Terms {
                name: row.get(&NAME, Cell::line)?.unwrap_or_default(),
                allowance_bytes: row.require(&ALLOWANCE, bytes)?,
                period: row.get(&PERIOD, |cell| cell.choice(PERIODS))?.ok_or(NO_PERIOD)?,
                cycle_day: row.value(&CYCLE_DAY, |cell| cell.count(&["日", "号"]))?,
                on_exhausted: row
                    .value(&ON_EXHAUSTED, |cell| cell.choice(ACTIONS))?
                    .unwrap_or_default(),
                thresholds: row.get(&THRESHOLDS, thresholds)?,
                starts_on: row.value(&STARTS_ON, |cell| cell.choice(TRIGGERS))?,
                starts_after: row.value(&STARTS_AFTER, |cell| cell.count(&[]).map(PackageId))?,
                valid_days: row.value(&VALID_DAYS, |cell| cell.count(&["天", "days", "d"]))?,
                valid_cycles: row.value(&VALID_CYCLES, |cell| cell.count(&["个月", "months"]))?,
                opening_used_bytes: row.value(&OPENING, bytes)?,
                starts_at: None,
                expires_at: None,
            },
            starts_at: row.value(&STARTS_AT, Cell::moment)?,
            expires_at: row
                .value(&EXPIRES_AT, |cell| match cell.choice(FOR_EVER) {
                    Ok(()) => Ok(None),
                    Err(_) => cell.moment().map(Some),
                })?
                .flatten(),
        })
    }

    /// `zone` is that of times that name none.
    pub fn terms(&self, zone: Tz) -> Terms {
        Terms {
            starts_at: self.starts_at.map(|moment| moment.start(zone)),
            expires_at: self.expires_at.map(|moment| moment.end(zone)),
            ..self.terms.clone()
        }
    }

    /// Equal for rows that order the same, however they spell it and whatever is used by now.
    /// References are derived from it, so it must never change.
    pub fn identity(&self) -> String {
        let terms = self.terms(Tz::UTC);
        let number = |number: Option<i64>| number.map(|number| number.to_string());
        let parts = [
            self.iccid.as_ref().map(Iccid::to_string),
            self.pool.clone(),
            Some(terms.name),
            number(Some(terms.allowance_bytes)),
            Some(terms.period.to_string()),
            number(terms.starts_at.map(|time| time.timestamp())),
            number(terms.expires_at.map(|time| time.timestamp())),
            terms.starts_on.map(|trigger| trigger.to_string()),
            number(terms.starts_after.map(|package| package.0)),
            number(terms.valid_days.map(i64::from)),
            number(terms.valid_cycles.map(i64::from)),
        ];
        parts.map(Option::unwrap_or_default).join("\n")
    }
}

const NO_PERIOD: &str = "period: the value is missing; write cycle if it renews monthly, or once";

const POOL: Column = Column::key("pool", POOL_ALIASES);
const REFERENCE: Column = Column::new(
    "reference",
    &["order id", "order no", "order number", "order", "订单号", "订单编号", "流水号"],
);
const NAME: Column = Column::new(
    "name",
    &["package name", "plan name", "package", "plan", "套餐名称", "套餐名", "套餐", "名称"],
);
const ALLOWANCE: Column = Column::size(
    "allowance",
    &[
        "data allowance",
        "quota",
        "size",
        "data",
        "套餐流量",
        "套餐总量",
        "总流量",
        "流量额度",
        "额度",
        "流量",
    ],
);
const PERIOD: Column =
    Column::new("period", &["周期类型", "计费周期", "套餐周期", "周期", "套餐类型"]);
const CYCLE_DAY: Column = Column::new("cycle_day", &["billing day", "账期日", "结算日", "重置日"]);
const ON_EXHAUSTED: Column = Column::new("on_exhausted", &["用尽后", "用尽处理", "超套处理"]);
const THRESHOLDS: Column =
    Column::new("thresholds", &["threshold", "告警阈值", "预警阈值", "阈值"]);
const STARTS_AT: Column = Column::new(
    "starts_at",
    &[
        "start date",
        "start time",
        "start",
        "starts",
        "valid from",
        "生效时间",
        "生效日期",
        "开始时间",
        "开始日期",
    ],
);
const STARTS_ON: Column = Column::new("starts_on", &["生效条件", "生效方式"]);
const STARTS_AFTER: Column = Column::new("starts_after", &[]);
const EXPIRES_AT: Column = Column::new(
    "expires_at",
    &[
        "expiry date",
        "expiration date",
        "expiry",
        "expires",
        "expire date",
        "end date",
        "end time",
        "valid until",
        "到期时间",
        "到期日期",
        "到期日",
        "失效时间",
        "失效日期",
        "过期时间",
        "结束时间",
        "结束日期",
        "截止日期",
        "有效期至",
        "有效期",
    ],
);
const VALID_DAYS: Column = Column::new("valid_days", &["有效天数", "有效期天"]);
const VALID_CYCLES: Column =
    Column::new("valid_cycles", &["valid months", "有效周期数", "有效月数", "有效期月"]);
const OPENING: Column = Column::size("opening_used", &["期初已用流量", "期初已用"]);
const USED: Column = Column::size("used", &["已用流量", "已使用流量", "已用"]);

const PERIODS: &[(Period, &[&str])] = &[
    (
        Period::Cycle,
        &[
            "cycle",
            "monthly",
            "month",
            "每月",
            "按月",
            "月",
            "包月",
            "月包",
            "月套餐",
            "周期",
            "周期套餐",
        ],
    ),
    (
        Period::Once,
        &["once", "onetime", "oneoff", "topup", "一次性", "单次", "一次性套餐", "加油包", "叠加包"],
    ),
];
const ACTIONS: &[(OnExhausted, &[&str])] = &[
    (OnExhausted::Stop, &["stop", "停机", "停卡"]),
    (OnExhausted::Alert, &["alert", "告警", "提醒", "仅告警"]),
];
const TRIGGERS: &[(StartsOn, &[&str])] = &[
    (StartsOn::Verification, &["verification", "实名", "实名后", "实名认证"]),
    (StartsOn::FirstUsage, &["first_usage", "firstusage", "首次使用", "首次用量"]),
];
const FOR_EVER: &[((), &[&str])] = &[((), &["never", "永久", "长期", "永久有效", "长期有效"])];

/// A mark such as `none` turns off the default ones.
fn thresholds(cell: Cell) -> Result<Vec<u8>, String> {
    let items = cell.items().filter(|item| !item.is_placeholder());
    items.map(|item| item.count(&["%"])).collect()
}
