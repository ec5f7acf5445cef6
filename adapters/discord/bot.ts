import {
  type APIMessage,
  type ButtonInteraction,
  type Client,
  type ChatInputCommandInteraction,
  type Interaction,
  type Message,
  MessageFlags,
  type REST,
} from "discord.js";
import {
  adapterWords,
  type ChannelHost,
  type Incoming,
  messageOf,
  type Missed,
  type Phrase,
  type Receipt,
} from "../../src/channel/index.ts";
import { type Filter, inOrder, wantsMissed } from "../shared/in-order.ts";
import { isOurPress } from "./buttons.ts";
import { History } from "./history.ts";
import { type DiscordEvent, fromCommand, fromMessage, fromPress, isWhereTheBotIs } from "./incoming.ts";
import { Menu } from "./menu.ts";
import { Placeholders } from "./placeholders.ts";
import { Sender } from "./sender.ts";

export interface Login {
  rest: REST;
  token: string;
  botId: string;
  applicationId: string;
}

const TYPED_COMMAND = /^[/!]([\w-]+)/;

const NOTICES = {
  failed: adapterWords("notStored"),
  ignored: adapterWords("notHere"),
  duplicate: adapterWords("duplicate"),
};

/** A bot whose token is known: it hands events to the gateway, and holds what sends the replies. */
export class Bot {
  readonly sender: Sender;
  readonly menu: Menu;
  readonly history: History;
  readonly #placeholders: Placeholders;
  readonly #when: Filter<DiscordEvent>;

  constructor(
    readonly login: Login,
    private readonly host: ChannelHost,
    when?: Filter<DiscordEvent>,
  ) {
    this.#when = inOrder(when, (event) => ("author" in event ? event.author : event.user).id);
    const { rest, token, applicationId } = login;
    this.#placeholders = new Placeholders(rest, applicationId, host.clock);
    this.sender = new Sender(rest, token, this.#placeholders, host);
    this.history = new History(rest, login.botId, host.clock);
    this.menu = new Menu(rest, applicationId, host.log);
  }

  /** A new session on Discord's gateway is told nothing of what came before it. */
  catchUp(client: Client): void {
    this.host.catchUp?.((conversation, since, signal) =>
      this.#missedIn(this.history.after(client, conversation, since, signal)),
    );
  }

  async onMessage(message: Message, payload: APIMessage): Promise<void> {
    const incoming = fromMessage(message, payload);
    if (!incoming || !(await this.#when(message))) return;
    const receipt = await this.#store(incoming);
    // Discord delivers nothing twice, and a later catch-up may or may not find the message.
    const isForUs = incoming.addressed || !message.inGuild() || this.menu.owns(TYPED_COMMAND.exec(incoming.text)?.[1]);
    if (receipt === "failed" && isForUs) await this.#tell(incoming, adapterWords("notStoredYet"));
  }

  async onInteraction(interaction: Interaction): Promise<void> {
    if (isOurPress(interaction)) return (await this.#when(interaction)) ? this.#onPress(interaction) : undefined;
    if (!interaction.isAutocomplete() && !interaction.isChatInputCommand()) return;
    // We register no guild commands: one of those is the host's, whatever its name.
    if (interaction.commandGuildId || !this.menu.owns(interaction.commandName)) return;
    const isAllowed = isWhereTheBotIs(interaction);
    if (interaction.isAutocomplete()) {
      const choices = isAllowed ? this.menu.complete(interaction.commandName, interaction.options.getFocused()) : [];
      await interaction.respond(choices.map((value) => ({ name: value, value })));
    } else if (await this.#when(interaction)) {
      if (isAllowed) return this.#onCommand(interaction);
      const reader = { peerId: interaction.user.id, locale: interaction.locale };
      await interaction.reply({
        content: await this.host.say(adapterWords("onlyWhereIAm"), reader),
        flags: MessageFlags.Ephemeral,
      });
    }
  }

  async *#missedIn(pages: AsyncIterable<[Message, APIMessage][]>): AsyncIterable<Missed[]> {
    for await (const page of pages) {
      const missed: Missed[] = [];
      for (const [message, payload] of page) {
        const incoming = fromMessage(message, payload);
        if (incoming && (await wantsMissed(this.#when, message, this.host)))
          missed.push({ message: incoming, handOver: () => this.host.receive(incoming) });
      }
      yield missed;
    }
  }

  async #onCommand(interaction: ChatInputCommandInteraction): Promise<void> {
    // Whether an answer is private is settled at the deferral.
    const isPrivate = interaction.inGuild() && this.menu.isPrivate(interaction.commandName);
    // The reply waits for the deferral, but storing does not: a message typed next must not overtake the command.
    const deferred = interaction.deferReply(isPrivate ? { flags: MessageFlags.Ephemeral } : {}).then(
      () => true,
      (error: unknown) => {
        this.host.log.warn(`Discord did not take the deferral of /${interaction.commandName}: ${messageOf(error)}`);
        return false;
      },
    );
    const replyHandle = this.#placeholders.expect(interaction.token, deferred);
    const incoming = { ...fromCommand(interaction), replyHandle };
    const receipt = await this.#store(incoming);
    if (receipt === "stored" || receipt === "refused") return;
    if (receipt === "failed" || (await deferred)) await this.#tell(incoming, NOTICES[receipt]);
  }

  /** The acknowledgement shows nothing. The press's token is kept only where its answer must be private. */
  async #onPress(interaction: ButtonInteraction): Promise<void> {
    const acknowledged = interaction.deferUpdate().catch((error: unknown) => {
      this.host.log.warn(`Discord did not take the acknowledgement of a press: ${messageOf(error)}`);
    });
    if (isWhereTheBotIs(interaction)) {
      const isOnPrivateAnswer = interaction.message.flags.has(MessageFlags.Ephemeral);
      const noPlaceholder = acknowledged.then(() => false);
      const replyHandle = isOnPrivateAnswer ? this.#placeholders.expect(interaction.token, noPlaceholder) : undefined;
      const incoming = { ...fromPress(interaction), replyHandle, private: isOnPrivateAnswer };
      if ((await this.#store(incoming)) === "failed") await this.#tell(incoming, NOTICES.failed);
    }
    await acknowledged;
  }

  async #store(incoming: Incoming): Promise<Receipt | "failed"> {
    try {
      return await this.host.receive(incoming);
    } catch (error) {
      this.host.log.error(`A Discord message was not stored: ${messageOf(error)}`);
      return "failed";
    }
  }

  async #tell({ id, origin, replyHandle, locale, private: isPrivate }: Incoming, notice: Phrase): Promise<void> {
    const text = await this.host.say(notice, { peerId: origin.peerId, locale });
    await this.sender.send({ ...origin, replyHandle, isPrivate }, { text, nonce: id });
  }
}
