// What the web chat keeps beside the history: nothing may be lost from it, and nothing may outlast a person.
import { expect, it } from "vitest";
import { z } from "zod";
import { FakeClock } from "../../src/testing/index.ts";
import { dm } from "../server/support.ts";
import { filesWith } from "../support/temp.ts";
import { eventually } from "../support/waiting.ts";
import { bot, button, hides, logOf, onScreens, say, shows, textsOf } from "./support.ts";

onScreens(
  (screen) => {
    it("shows a reply that has the same words as the answer before it", async () => {
      const agent = async (turn) => {
        if (turn.text === "early") await turn.reply("Done.");
        return turn.text === "early" ? "Finished." : "Done.";
      };
      const { open, gateway } = await bot(screen, { agent });
      gateway.command("save", () => "Done.");
      gateway.use(async (ctx, next) => {
        if (ctx.text === "reply") ctx.reply("Done.");
        else if (ctx.text === "answer") ctx.answer = "Done.";
        else await next();
      });
      const page = await open();
      const expected: string[] = [];
      const answers = async (...texts: string[]) => {
        expected.push(...texts);
        await eventually(async () => expect((await textsOf(page)).sort()).toEqual(expected.toSorted()));
        await gateway.idle();
      };
      for (const text of ["hello", "/save", "reply", "answer"]) {
        await say(page, text);
        await answers(text, "Done.");
      }
      await gateway.send("web:owner", "Done.", { record: false });
      await answers("Done.");
      await say(page, "early");
      await answers("early", "Done.", "Finished.");
    });

    it("asks the owner about another person's call, and keeps nothing of it once they are forgotten", async () => {
      const shipped: object[] = [];
      const ship = {
        inputSchema: z.object({ street: z.string() }),
        needsApproval: true,
        execute: (input) => shipped.push(input),
      };
      const config = { owner: ["telegram:1"], approvals: { "*": "telegram:1" } };
      const { open, hears, gateway, telegram, model, stateDir } = await bot(screen, { tools: { ship }, config });
      const page = await open();
      await hears("1", "/dock-web");
      for (const [peerId, senderName, street] of [
        ["5", "Annabel", "Rua das Flores"],
        ["6", "Bob", "Mill Lane"],
      ]) {
        await telegram.deliver({ ...dm(peerId!, "slow"), senderName });
        (await model.next()).call("ship", { street });
        await gateway.idle();
        await shows(logOf(page), street!);
      }
      await gateway.forget("telegram:5");
      expect([...filesWith(stateDir, "Rua das Flores"), ...filesWith(stateDir, "Annabel")]).toEqual([]);
      await hides(page, "Rua das Flores");

      await button(page, "Approve ship for Bob").click();
      await button(page.getByRole("dialog"), "Approve").click();
      await eventually(() => expect(shipped).toEqual([{ street: "Mill Lane" }]));
    });

    it("shows nothing of the main session once it is erased in the middle of a turn", async () => {
      const { open, model, gateway } = await bot(screen, { config: { owner: ["telegram:1"] } });
      const page = await open();
      await say(page, "slow");
      await model.next();
      await button(page, "Stop").waitFor();
      await gateway.forget("telegram:1");
      await shows(page, "Talk to your bot");
      await button(page, "Stop").waitFor({ state: "hidden" });
      await gateway.idle();
      expect((await gateway.sessions.list()).sessions).toEqual([]);
    });

    it("stops showing the start of a long main session that is deleted", async () => {
      const { open, hears, gateway } = await bot(screen, { config: { owner: ["telegram:1"] }, agent: () => "Noted." });
      for (let n = 0; n < 35; n++) await hears("1", `line ${n}.`);
      const page = await open();
      await page.goto(`${page.url()}?from=start`);
      await shows(page, "line 0.");
      await gateway.sessions.delete("main");
      await shows(page, "Talk to your bot");
    });

    it("gives the model an upload that begins the day's new session", async () => {
      const clock = new FakeClock();
      const { open, model, gateway } = await bot(screen, { clock });
      const page = await open();
      await say(page, "hello");
      await shows(page, "re: hello");
      await gateway.idle();
      await clock.advance("1d");
      const buffer = Buffer.from("the secret ingredient");
      await page.locator("input[type=file]").setInputFiles({ name: "notes.txt", mimeType: "text/plain", buffer });
      await say(page, "read it");
      await shows(page, "re: read it");
      expect(JSON.stringify(model.requests.at(-1)!.body)).toContain("the secret ingredient");
    });
  },
  ["desktop"],
);
