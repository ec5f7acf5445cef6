/** Names are indexed by `ref`, a digest, because an index cannot hold a long one. */
export const TABLES = `
create function hawser.ref(agent text, name text) returns bytea language sql stable
  return sha256(convert_to(length(agent)::text || ':' || agent || name, 'utf8'));

create table hawser.sessions (
  ref bytea primary key,
  agent text not null,
  key text not null,
  fields jsonb not null
) with (fillfactor = 70);

create table hawser.archives (
  ref bytea primary key,
  agent text not null,
  key text not null,
  list jsonb not null
);

create table hawser.transcripts (
  ref bytea primary key,
  agent text not null,
  name text not null,
  id bigint generated always as identity
);

create table hawser.entries (
  transcript bigint,
  place bigint generated always as identity,
  entry text not null,
  primary key (transcript, place)
);

create table hawser.queue (
  lane_ref bytea,
  id_ref bytea,
  agent text not null,
  lane text not null,
  id text not null,
  place bigint generated always as identity,
  body text not null,
  primary key (lane_ref, id_ref)
);

-- A removed record stays for a while with a JSON null, so that other gateways learn of the removal.
create table hawser.records (
  ref bytea primary key,
  agent text not null,
  table_name text not null,
  id text not null,
  value jsonb not null,
  version bigint generated always as identity,
  removed_at timestamptz
);
create index on hawser.records (agent, version);

create table hawser.seen (
  ref bytea primary key,
  agent text not null,
  id text not null,
  at double precision not null
);
create index on hawser.seen (agent, at);

-- What each gateway's latest batch of commits came to, in case the answer never reaches it.
create table hawser.receipts (
  gateway text primary key,
  batch bigint not null,
  outcomes text[] not null,
  written_at timestamptz not null default now()
);
`;
