import type { MenuCommand } from "../../src/channel/index.ts";

/** The one slash command. Slack reserves names such as `/status`, so the rest are its first word. */
export const SLASH_COMMAND = "/hawser";

const LONGEST_NAME = 35;
const LONGEST_HINT = 1000;

/** Each event that the app subscribes to, with the scopes without which Slack does not send it. */
const EVENT_SCOPES = {
  agent_session_stopped: ["chat:write"],
  app_mention: ["app_mentions:read"],
  channel_id_changed: ["channels:read", "groups:read"],
  "message.channels": ["channels:history"],
  "message.groups": ["groups:history"],
  "message.im": ["im:history"],
  "message.mpim": ["mpim:history"],
};
const OTHER_SCOPES = ["commands", "files:read", "files:write", "im:write", "users:read"];

/** An app manifest for Socket Mode, to paste at api.slack.com/apps. */
export function slackManifest(commands: readonly Pick<MenuCommand, "name">[], options: { name?: string } = {}): object {
  const name = Array.from(options.name?.trim() || "Hawser")
    .slice(0, LONGEST_NAME)
    .join("");
  const names = commands.map((command) => command.name).join(" | ");
  return {
    display_information: { name },
    features: {
      // Without a writable messages tab nobody can DM the app.
      app_home: { home_tab_enabled: false, messages_tab_enabled: true, messages_tab_read_only_enabled: false },
      bot_user: { display_name: name, always_online: true },
      slash_commands: [
        {
          command: SLASH_COMMAND,
          description: "Manage your conversation with the bot",
          usage_hint: names && names.length <= LONGEST_HINT ? names : "help",
          should_escape: true,
        },
      ],
    },
    oauth_config: {
      scopes: { bot: [...OTHER_SCOPES, ...Object.values(EVENT_SCOPES).flat()].sort() },
    },
    settings: {
      event_subscriptions: { bot_events: Object.keys(EVENT_SCOPES) },
      // Without it Slack shows buttons, but does not say when one is pressed.
      interactivity: { is_enabled: true },
      socket_mode_enabled: true,
      org_deploy_enabled: false,
      token_rotation_enabled: false,
    },
  };
}
