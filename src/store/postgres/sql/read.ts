import { STEPS_PREFIX } from "../../port.ts";

export const PAGE_BYTES = 1_000_000;

/** Each returns JSON text. Whatever can be long comes in pages, so that no call keeps the connection for long. */
export const READ_ROUTINES = `
create function routines.read_entries(agent_id text, request jsonb) returns text language plpgsql as $$
declare
  -- Later pages go by id, so that they follow a transcript that is renamed meanwhile.
  transcript_id bigint := request->'next'->>'transcript';
  past bigint := request->'next'->>'past';
  wanted integer := request->>'limit';
  page refcursor;
  line record;
  lines text[] := '{}';
  bytes bigint := 0;
  next_page json;
begin
  if transcript_id is null then
    select id into transcript_id from hawser.transcripts where ref = hawser.ref(agent_id, request->>'name');
  end if;
  if request->>'order' = 'oldest-first' then
    open page for select place, entry from hawser.entries
      where transcript = transcript_id and place > coalesce(past, 0) order by place;
  else
    open page for select place, entry from hawser.entries
      where transcript = transcript_id and place < coalesce(past, 9223372036854775807) order by place desc;
  end if;
  while next_page is null loop
    fetch page into line;
    exit when not found;
    lines := lines || line.entry;
    bytes := bytes + octet_length(line.entry);
    if cardinality(lines) = wanted or bytes > ${PAGE_BYTES} then
      next_page := json_build_object('transcript', transcript_id, 'past', line.place);
    end if;
  end loop;
  close page;
  -- The lines go as strings, so that one which was damaged by hand cannot spoil the whole answer.
  return json_build_object('items', lines, 'next', next_page);
end $$;

create function routines.read_queue(agent_id text, request jsonb) returns text language plpgsql as $$
declare
  past bigint := coalesce((request->>'next')::bigint, 0);
  item record;
  items text[] := '{}';
  bytes bigint := 0;
  next_page text := 'null';
begin
  for item in select place, id, body from hawser.queue
    where lane_ref = hawser.ref(agent_id, request->>'lane') and place > past order by place
  loop
    if bytes > ${PAGE_BYTES} then
      next_page := past;
      exit;
    end if;
    items := items || format('[%s,%s]', to_json(item.id), item.body);
    bytes := bytes + octet_length(item.body);
    past := item.place;
  end loop;
  return format('{"items":[%s],"next":%s}', array_to_string(items, ','), next_page);
end $$;

create function routines.read_list(agent_id text, request jsonb) returns text language plpgsql as $$
declare
  wanted integer := request->>'limit';
  shape text := case request->>'table'
    when 'archives' then case request->>'field'
      when 'list' then 'jsonb_path_query_array(list, ''$[*].transcript'')' else 'to_json(key)' end
    when 'transcripts' then 'to_json(name)'
    when 'seen' then 'json_build_object(''id'', id, ''at'', at)'
  end;
  listed record;
  items text[] := '{}';
  bytes bigint := 0;
  next_page json;
begin
  for listed in execute
    format('select ref, %s::text as json from hawser.%I where agent = $1 and ref > $2 order by ref', shape, request->>'table')
    using agent_id, decode(coalesce(request->>'next', ''), 'hex')
  loop
    items := items || listed.json;
    bytes := bytes + octet_length(listed.json);
    continue when cardinality(items) < wanted and bytes <= ${PAGE_BYTES};
    next_page := to_json(encode(listed.ref, 'hex'));
    exit;
  end loop;
  return format('{"items":[%s],"next":%s}', array_to_string(items, ','), coalesce(next_page, 'null'));
end $$;

-- Two fields of a batch's answer: a page of the records written after version "known", and whether more may follow.
-- Under the write lock, versions rise in the order of their commits.
create function routines.read_records(agent_id text, known bigint) returns text language plpgsql as $$
declare
  written text;
  items text[] := '{}';
  bytes bigint := 0;
begin
  for written in select json_build_array(version, table_name, id, value) from hawser.records
    where agent = agent_id and version > known order by version
  loop
    items := items || written;
    bytes := bytes + octet_length(written);
    exit when bytes > ${PAGE_BYTES};
  end loop;
  return format('"records":[%s],"moreRecords":%s', array_to_string(items, ','), to_json(bytes > ${PAGE_BYTES}));
end $$;

create function routines.lanes(agent_id text, with_steps boolean) returns table (lane text, place bigint) language sql stable as $$
  select min(lane collate "C"), min(place) from hawser.queue
  where agent = agent_id and (with_steps or not starts_with(lane, '${STEPS_PREFIX}')) group by lane_ref
$$;

create function routines.claim_key(agent_id text, name text) returns bigint language sql stable
  return hashtextextended(name, hashtextextended(agent_id, 0));

create function routines.sweep(agent_id text) returns text language plpgsql as $$
begin
  return (
    with locks as (select * from pg_locks where locktype = 'advisory' and granted)
    select json_build_object(
      'unclaimed', array(
        select lane from routines.lanes(agent_id, false)
        where routines.claim_key(agent_id, lane) not in (
          select (classid::bigint << 32) | objid::bigint from locks
          where objsubid = 1 and database = (select oid from pg_database where datname = current_database()))
        order by place),
      'gateways', (select count(*) from locks where objsubid = 2 and classid = hashtext('hawser.gateways')::oid),
      'lockTable', current_setting('max_locks_per_transaction')::bigint * current_setting('max_connections')::bigint));
end $$;

create function routines.read(agent_id text, request jsonb) returns text language plpgsql as $$
begin
  case request->>'do'
  when 'queue' then return routines.read_queue(agent_id, request);
  when 'row' then return (select fields from hawser.sessions where ref = hawser.ref(agent_id, request->>'key'));
  when 'rows' then return routines.read_rows(agent_id, request);
  when 'entries' then return routines.read_entries(agent_id, request);
  when 'sift' then return routines.sift(agent_id, request);
  when 'holding' then return routines.holding(agent_id, request);
  when 'unsieved' then return routines.unsieved(agent_id, request->>'name');
  when 'archives' then return (select list from hawser.archives where ref = hawser.ref(agent_id, request->>'key'));
  when 'list' then return routines.read_list(agent_id, request);
  when 'lanes' then return to_json(array(select lane from routines.lanes(agent_id, true) order by place));
  when 'file-part' then return routines.read_file_part(agent_id, request);
  when 'file-ids' then return routines.read_file_ids(agent_id, request);
  when 'file-owners' then return to_json(array(select distinct owner from hawser.files where agent = agent_id));
  when 'sweep' then return routines.sweep(agent_id);
  when 'records' then return null; -- Every batch brings them.
  end case;
end $$;
`;
