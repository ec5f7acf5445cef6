import { STEPS_PREFIX } from "../../port.ts";

/**
 * One `Change`, checked and applied inside the database, so that no lock is ever held across the network.
 * Each of its lists is put in a variable before the loop, because `change->'name'` copies the whole list each time.
 */
export const COMMIT_ROUTINES = `
-- An agent's writers take turns, a batch each. That makes guards race-free and leaves nothing to deadlock on.
create function routines.lock_writes(agent_id text) returns void language sql
  return pg_advisory_xact_lock(hashtext('hawser.writes'), hashtext(agent_id));

create function routines.channel(agent_id text) returns text language sql stable
  return 'hawser_' || left(encode(hawser.ref(agent_id, ''), 'hex'), 32);

create function routines.record_ref(agent_id text, item jsonb) returns bytea language sql stable
  return hawser.ref(agent_id, (item->'table')::text || (item->>'id'));

create function routines.size(list jsonb) returns integer language sql immutable
  return coalesce(jsonb_array_length(list), 0);

create function routines.texts(list jsonb) returns text[] language plpgsql immutable as $$
begin
  if list = '[]' then return '{}'; end if;
  return array(select jsonb_array_elements_text(list));
end $$;

-- The outcome that refuses a change, or null.
create function routines.refusal(agent_id text, change jsonb, seen_for double precision) returns text
language plpgsql as $$
declare
  list jsonb;
  item jsonb;
  stored jsonb;
begin
  if change ? 'once' then
    perform from hawser.seen
      where ref = hawser.ref(agent_id, change->'once'->>'id') and (change->'once'->'at')::float8 - at < seen_for;
    if found then return 'duplicate'; end if;
  end if;

  list := change->'atMost';
  for i in 0 .. routines.size(list) - 1 loop
    item := list->i;
    if (select count(*) from hawser.queue where lane_ref = hawser.ref(agent_id, item->>'lane')) > (item->'items')::numeric
    then return 'full'; end if;
  end loop;

  list := change->'sessions';
  for i in 0 .. routines.size(list) - 1 loop
    item := list->i;
    continue when not item ? 'expect';
    select fields into stored from hawser.sessions where ref = hawser.ref(agent_id, item->>'key');
    if item->'expect' = 'null' then
      if found then return 'conflict'; end if;
    elsif not found or not stored @> (item->'expect'->'present') or stored ?| routines.texts(item->'expect'->'absent') then
      return 'conflict';
    end if;
  end loop;

  list := change->'records';
  for i in 0 .. routines.size(list) - 1 loop
    item := list->i;
    continue when not item ? 'expect';
    select value into stored from hawser.records where ref = routines.record_ref(agent_id, item);
    if coalesce(stored, 'null') <> item->'expect' then return 'conflict'; end if;
  end loop;
  return null;
end $$;

create function routines.change_session(agent_id text, item jsonb) returns void language plpgsql as $$
declare
  target bytea := hawser.ref(agent_id, item->>'key');
  absent text[];
begin
  if item->'remove' = 'true' then delete from hawser.sessions where ref = target; end if;
  if item ? 'patch' then
    absent := routines.texts(item->'patch'->'absent');
    insert into hawser.sessions as existing values (target, agent_id, item->>'key', item->'patch'->'present')
      on conflict (ref) do update set fields = (existing.fields - absent) || excluded.fields;
  end if;
  if item->'archives' = '[]' then
    delete from hawser.archives where ref = target;
  elsif item ? 'archives' then
    insert into hawser.archives values (target, agent_id, item->>'key', item->'archives')
      on conflict (ref) do update set list = excluded.list;
  end if;
end $$;

create function routines.erase_transcript(target bytea) returns void language sql as $$
  with erased as (delete from hawser.transcripts where ref = target returning id)
  delete from hawser.entries where transcript = (select id from erased)
$$;

create function routines.change_transcript(agent_id text, item jsonb) returns void language plpgsql as $$
declare
  target bytea := hawser.ref(agent_id, item->>'name');
  transcript_id bigint;
begin
  select id into transcript_id from hawser.transcripts where ref = target;
  if item ? 'append' then
    if not found then
      insert into hawser.transcripts values (target, agent_id, item->>'name') returning id into transcript_id;
    end if;
    insert into hawser.entries (transcript, entry) select transcript_id, jsonb_array_elements_text(item->'append');
    return;
  elsif item ? 'erase' then
    perform routines.erase_transcript(target);
  elsif found and item->'renameTo' <> item->'name' then
    perform routines.erase_transcript(hawser.ref(agent_id, item->>'renameTo'));
    update hawser.transcripts set ref = hawser.ref(agent_id, item->>'renameTo'), name = item->>'renameTo'
      where ref = target;
  end if;
  perform routines.move_files(agent_id, item);
end $$;

create function routines.apply(agent_id text, request jsonb) returns text language plpgsql as $$
declare
  change jsonb := request->'change';
  refusal text := routines.refusal(agent_id, change, (request->'seenFor')::float8);
  list jsonb;
  item jsonb;
begin
  if refusal is not null then return refusal; end if;

  if change ? 'once' then
    item := change->'once';
    insert into hawser.seen values (hawser.ref(agent_id, item->>'id'), agent_id, item->>'id', (item->'at')::float8)
      on conflict (ref) do update set at = excluded.at;
  end if;
  list := change->'sessions';
  for i in 0 .. routines.size(list) - 1 loop
    perform routines.change_session(agent_id, list->i);
  end loop;
  list := change->'transcripts';
  for i in 0 .. routines.size(list) - 1 loop
    perform routines.change_transcript(agent_id, list->i);
  end loop;

  list := change->'enqueue';
  for i in 0 .. routines.size(list) - 1 loop
    item := list->i;
    insert into hawser.queue (lane_ref, id_ref, agent, lane, id, body)
      values (hawser.ref(agent_id, item->>'lane'), hawser.ref(agent_id, item->>'id'),
              agent_id, item->>'lane', item->>'id', item->>'body')
      on conflict (lane_ref, id_ref) do update set body = excluded.body;
    -- Nobody else works a lane that the writer holds, or one of steps. A notification must be shorter than 8,000 bytes.
    continue when item->'lane' = request->'claim' or starts_with(item->>'lane', '${STEPS_PREFIX}');
    perform pg_notify(routines.channel(agent_id),
      case when octet_length(item->>'lane') < 7900 then 'lane:' || (item->>'lane') else 'lanes' end);
  end loop;
  list := change->'dequeue';
  for i in 0 .. routines.size(list) - 1 loop
    item := list->i;
    delete from hawser.queue
      where lane_ref = hawser.ref(agent_id, item->>'lane') and id_ref = hawser.ref(agent_id, item->>'id');
  end loop;

  list := change->'records';
  for i in 0 .. routines.size(list) - 1 loop
    item := list->i;
    insert into hawser.records (ref, agent, table_name, id, value, removed_at)
      values (routines.record_ref(agent_id, item), agent_id, item->>'table', item->>'id', item->'value',
              case when item->'value' = 'null' then now() end)
      on conflict (ref) do update set value = excluded.value, removed_at = excluded.removed_at, version = default;
    perform pg_notify(routines.channel(agent_id), 'records');
  end loop;
  return 'committed';
end $$;

-- Applies a change and takes it back. It raises whatever error the change would.
create function routines.rehearse(agent_id text, request jsonb) returns void language plpgsql as $$
begin
  perform routines.apply(agent_id, request);
  raise sqlstate 'HW000';
exception when sqlstate 'HW000' then
  return;
end $$;

-- Forgets what has expired. True if more may be left.
create function routines.tidy(agent_id text, seen_until double precision) returns boolean language plpgsql as $$
declare
  at_most constant integer := 10000;
  forgotten integer;
begin
  delete from hawser.seen where ref = any(array(
    select ref from hawser.seen where agent = agent_id and at <= seen_until order by at limit at_most));
  get diagnostics forgotten = row_count;
  delete from hawser.records where agent = agent_id and removed_at < now() - interval '1 hour';
  delete from hawser.receipts where gateway = any(array(
    select gateway from hawser.receipts where written_at < now() - interval '30 days' for update skip locked));
  return forgotten = at_most;
end $$;
`;
