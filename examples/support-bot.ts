// A bicycle shop's support bot. Customers write on Telegram, and the staff work in one Slack channel.
//   TELEGRAM_BOT_TOKEN=… SLACK_BOT_TOKEN=… SLACK_APP_TOKEN=… STAFF_CHANNEL=C0123 ANTHROPIC_API_KEY=… npx tsx examples/support-bot.ts
import { type Gateway, type State, type Tools, createGateway } from "hawser";
import { slack } from "hawser/slack";
import { telegram } from "hawser/telegram";
import { z } from "zod";

const DAY = 24 * 60 * 60 * 1000;
const TOKENS_A_DAY = 200_000;
const PRICES = { bell: 12, lamp: 30, helmet: 80 };
const product = z.enum(["bell", "lamp", "helmet"]);

export const state = {
  session: z.object({ cart: z.array(product).default([]) }),
  person: z.object({
    orders: z.array(z.object({ id: z.string(), euros: z.number(), isRefunded: z.boolean() })).default([]),
    spent: z.object({ day: z.string(), tokens: z.number() }).optional(),
    isWithStaff: z.boolean().default(false),
  }),
};
type Shop = State<z.output<typeof state.session>, z.output<typeof state.person>>;

export function supportBot(gateway: Gateway<Shop>, staffChannel: string, now = (): number => Date.now()): void {
  const staff = `slack:channel:${staffChannel}`;
  const order = z.object({ id: z.string() });

  const tools: Tools<Shop> = {
    findOrder: {
      description: "Finds one of this customer's orders",
      inputSchema: order,
      idempotent: true,
      execute: ({ id }, { turn }) => turn.state.person.orders.find((each) => each.id === id) ?? "No such order.",
    },
    addToCart: {
      description: "Puts a product in the cart",
      inputSchema: z.object({ product }),
      execute: (input, { turn }) => turn.state.session.cart.push(input.product),
    },
    checkOut: {
      description: "Orders what is in the cart",
      inputSchema: z.object({}),
      async execute(_input, { turn }) {
        const cart = turn.state.session.cart.splice(0);
        if (cart.length === 0) return "The cart is empty.";
        const { orders } = turn.state.person;
        const id = `${turn.origin.peerId}-${orders.length + 1}`;
        const euros = cart.reduce((sum, name) => sum + PRICES[name], 0);
        orders.push({ id, euros, isRefunded: false });
        const receipt = [...cart.map((name) => `${name}: ${PRICES[name]}`), `Total: ${euros} euros`].join("\n");
        await turn.reply({
          text: `Thank you. This is order ${id}.`,
          files: [{ name: `receipt-${id}.txt`, mimeType: "text/plain", data: Buffer.from(receipt) }],
          buttons: [{ label: "Ask for a refund", send: `Please refund order ${id}.` }],
        });
        await gateway.ask(turn.origin, `Ask whether order ${id} has arrived.`, { at: new Date(now() + DAY) });
        return { id, euros };
      },
    },
    refund: {
      description: "Pays back the whole of an order",
      inputSchema: order,
      // The config's `approvals` sends the question to the staff.
      needsApproval: true,
      execute({ id }, { turn }) {
        const found = turn.state.person.orders.find((each) => each.id === id && !each.isRefunded);
        if (!found) return "That order is unknown, or was refunded before.";
        found.isRefunded = true;
        return `Paid back ${found.euros} euros.`;
      },
    },
  };

  // While a customer is with the staff, their messages go there and not to the model.
  gateway.use(async (ctx, next) => {
    if (ctx.command || ctx.approval || ctx.kind !== "chat" || !ctx.state.person.isWithStaff) return next();
    ctx.record();
    const customer = `${ctx.origin.channel}:${ctx.origin.peerId}`;
    // In a block of code, a customer's words cannot pass for ours.
    await gateway.send(staff, `\`${customer}\` writes:\n\n${ctx.text.replace(/^/gm, "    ")}`, { record: false });
  });

  // Each person has a number of tokens a day. What the staff have approved still runs.
  gateway.use(async (ctx, next) => {
    if (ctx.command) return next();
    const day = new Date(now()).toISOString().slice(0, 10);
    const { person } = ctx.state;
    const tokens = person.spent?.day === day ? person.spent.tokens : 0;
    if (tokens >= TOKENS_A_DAY && !ctx.approval) return ctx.reply("That is all for today. /human reaches our staff.");
    ctx.addPromptPart("shop", `You work for a bicycle shop. The prices in euros are ${JSON.stringify(PRICES)}.`);
    ctx.addTools(tools);
    await next();
    if (ctx.usage) person.spent = { day, tokens: tokens + ctx.usage.inputTokens + ctx.usage.outputTokens };
  });

  gateway.command("human", {
    description: "Talk to our staff",
    run({ state: { person } }) {
      person.isWithStaff = true;
      return { text: "Our staff will read what you write now.", buttons: [{ label: "Back to the bot", send: "/bot" }] };
    },
  });
  gateway.command("bot", {
    description: "Talk to the bot again",
    run({ state: { person } }) {
      person.isWithStaff = false;
      return "I am back.";
    },
  });
  gateway.command("tell", {
    description: "Answer a customer (staff only)",
    usage: "<customer> <text>",
    async run({ origin }, args) {
      if (origin.channel !== "slack" || origin.chatId !== staffChannel) return "That is only for our staff.";
      const [, customer, text] = /^(\S+)\s+(.+)$/s.exec(args) ?? [];
      if (!customer || !text) return "Write it as `/tell telegram:123 Hello`.";
      await gateway.send(customer, text);
      return "Sent.";
    },
  });
}

// A test imports the bot without the tokens.
const { TELEGRAM_BOT_TOKEN, SLACK_BOT_TOKEN, SLACK_APP_TOKEN, STAFF_CHANNEL } = process.env;
if (TELEGRAM_BOT_TOKEN && SLACK_BOT_TOKEN && SLACK_APP_TOKEN && STAFF_CHANNEL) {
  const gateway = createGateway({ state, config: { approvals: { refund: `slack:channel:${STAFF_CHANNEL}` } } });
  supportBot(gateway, STAFF_CHANNEL);
  void gateway.connect(telegram({ botToken: TELEGRAM_BOT_TOKEN, dmPolicy: "open" }));
  void gateway.connect(
    slack({ botToken: SLACK_BOT_TOKEN, appToken: SLACK_APP_TOKEN, groups: { [STAFF_CHANNEL]: {} } }),
  );
}
