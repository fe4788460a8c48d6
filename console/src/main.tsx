import { QueryClientProvider } from "@tanstack/react-query";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { BrowserRouter } from "react-router";
import { queries, token } from "./api/client";
import { locale } from "./lib/language";
import { Entrance } from "./shell/Entrance";
import { Theme } from "./shell/Theme";
import "./styles/base.css";
import "./styles/shell.css";
import "./styles/parts.css";
import "./styles/lists.css";
import "./styles/pages.css";

document.documentElement.lang = locale;

// A link may carry a token in its fragment, which browsers send to no server.
const linked = new URLSearchParams(location.hash.slice(1)).get("token");
if (linked) {
  token.set(linked);
  history.replaceState(null, "", location.pathname + location.search);
}

createRoot(document.getElementById("root")!).render(
  <StrictMode>
    <QueryClientProvider client={queries}>
      <BrowserRouter>
        <Theme>
          <Entrance />
        </Theme>
      </BrowserRouter>
    </QueryClientProvider>
  </StrictMode>,
);
