/** Names are indexed by `ref`, a digest, because an index cannot hold a long one. */
const VERSION_1 = `
create schema if not exists hawser;
create table hawser.migrations (version integer primary key, applied_at timestamptz not null default now());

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

/** Queues and transcripts now hold things that a gateway of version 1 would misread. */
const VERSION_2 = String.raw`
-- Version 1 kept its routines in this schema. Without them, a gateway of that version can neither read nor write.
drop routine if exists hawser.run, hawser.try_claim, hawser.apply, hawser.refusal, hawser.change_session,
  hawser.change_transcript, hawser.erase_transcript, hawser.tidy, hawser.lock_writes, hawser.channel,
  hawser.record_ref, hawser.size, hawser.texts, hawser.read, hawser.read_entries, hawser.read_list,
  hawser.read_records, hawser.sweep, hawser.lanes, hawser.claim_key;

-- The name that a transcript had before it was archived.
create function hawser.live_name(name text) returns text language sql immutable
  return regexp_replace(name, '\.(reset|deleted)\.\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d(\.\d+)?Z$', '');
create index on hawser.transcripts (md5(hawser.live_name(name)));

-- For searches: a Bloom filter of what was said in the entries up to the place "sieved_to".
alter table hawser.transcripts add sieve bytea, add sieved_to bigint not null default 0;

-- A file is stored in parts, so that no call keeps the connection for long. "owner" is its transcript's live name.
create table hawser.files (
  owner_ref bytea,
  id text,
  part integer,
  parts integer not null,
  agent text not null,
  owner text not null,
  stored_at timestamptz not null default now(),
  bytes bytea not null,
  primary key (owner_ref, id, part)
);
`;

/** Schema version n is the first n of these. The tables that a released one makes never change: add another. */
export const MIGRATIONS = [VERSION_1, VERSION_2];
