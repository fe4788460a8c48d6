import { token, useQuery } from "../api/client";
import { CallerContext } from "../api/roles";
import { Failure } from "../ui/states";
import { Frame } from "./Frame";
import { SignIn } from "./SignIn";

/** Signing in leaves the address alone, so a link to any page survives it. */
export function Entrance() {
  const secret = token.useValue();
  return secret ? <SignedIn key={secret} /> : <SignIn />;
}

function SignedIn() {
  const me = useQuery("get", "/me");
  if (!me.data) return me.error && <Failure query={me} />;
  return (
    <CallerContext value={me.data}>
      <Frame />
    </CallerContext>
  );
}
