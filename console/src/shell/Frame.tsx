import { LogoutOutlined, MenuOutlined, SearchOutlined } from "@ant-design/icons";
import { Button, Drawer, Input } from "antd";
import { type FormEvent, Suspense, use, useState } from "react";
import { Link, NavLink, Route, Routes, useLocation, useNavigate } from "react-router";
import { signOut } from "../api/client";
import { CallerContext, useCan } from "../api/roles";
import { t } from "../lib/language";
import { ROLES } from "../lib/terms";
import { Page } from "../ui/Page";
import { Boundary, Loading } from "../ui/states";
import { Brand, Preferences } from "./parts";
import { DETAIL_PAGES, SECTIONS } from "./sections";

/** The navigation and the top bar, around whichever page the address names. */
export function Frame() {
  const can = useCan();
  const { pathname } = useLocation();
  const [menuIsOpen, setMenuIsOpen] = useState(false);
  const pages = SECTIONS.flatMap((section) => section.pages).filter((page) => can(page.role));

  return (
    <div className="frame">
      <a className="skip" href="#content">
        {t("Skip to content", "跳到正文")}
      </a>
      <div className="sidebar">
        <Brand />
        <Navigation />
      </div>
      <Drawer
        open={menuIsOpen}
        onClose={() => setMenuIsOpen(false)}
        placement="left"
        size={264}
        title={<Brand />}
        classNames={{ body: "menu-drawer" }}
        destroyOnHidden
      >
        <Navigation onChoose={() => setMenuIsOpen(false)} />
      </Drawer>
      <header className="top-bar">
        <Button
          className="menu-button"
          type="text"
          icon={<MenuOutlined />}
          aria-label={t("Menu", "菜单")}
          onClick={() => setMenuIsOpen(true)}
        />
        <CardFinder />
        <Preferences />
      </header>
      <main id="content" tabIndex={-1}>
        <Boundary key={pathname}>
          <Suspense fallback={<Loading />}>
            <Routes>
              {[...pages, ...DETAIL_PAGES].map(({ path, View }) => (
                <Route key={path} path={path} element={<View />} />
              ))}
              <Route path="*" element={<NoSuchPage />} />
            </Routes>
          </Suspense>
        </Boundary>
      </main>
    </div>
  );
}

function Navigation({ onChoose }: { onChoose?: () => void }) {
  const can = useCan();
  const caller = use(CallerContext);
  return (
    <>
      <nav aria-label={t("Main", "主导航")}>
        {SECTIONS.map(({ heading, pages }) => (
          <div key={heading}>
            {heading && <div className="nav-heading">{heading}</div>}
            {pages
              .filter((page) => can(page.role))
              .map(({ path, label, Icon }) => (
                <NavLink key={path} to={path} onClick={onChoose}>
                  <Icon aria-hidden />
                  {label}
                </NavLink>
              ))}
          </div>
        ))}
      </nav>
      <div className="caller">
        <div>
          <strong>{caller.name}</strong>
          <span className="muted small">{ROLES[caller.role]}</span>
        </div>
        <Button
          type="text"
          icon={<LogoutOutlined />}
          aria-label={t("Sign out", "退出登录")}
          title={t("Sign out", "退出登录")}
          onClick={signOut}
        />
      </div>
    </>
  );
}

function CardFinder() {
  const navigate = useNavigate();
  const [search, setSearch] = useState("");
  const find = (event: FormEvent) => {
    event.preventDefault();
    void navigate(`/cards?${new URLSearchParams({ search })}`);
    setSearch("");
  };
  return (
    <form role="search" onSubmit={find}>
      <Input
        variant="filled"
        prefix={<SearchOutlined aria-hidden />}
        aria-label={t("Find a card", "查卡")}
        placeholder={t("Find a card by ICCID or number", "输入 ICCID、尾号或号码查卡")}
        value={search}
        onChange={(event) => setSearch(event.target.value)}
      />
    </form>
  );
}

function NoSuchPage() {
  return (
    <Page
      title={t("No such page", "页面不存在")}
      about={t("The address is wrong, or your role cannot open it.", "地址有误，或当前角色无权访问。")}
    >
      <Link to="/">{t("Back to the overview", "返回总览")}</Link>
    </Page>
  );
}
