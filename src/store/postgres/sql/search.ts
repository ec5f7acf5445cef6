/** With so few entries outside its sieve, a transcript is quick to read as it is. */
const FEW_ENTRIES = 16;
const PAGE_MS = 10;
/** Once a batch has run for this long, a search rules nothing more out. The gateway then reads the rest in pages. */
const PATIENCE = "1 second";

export const SEARCH_ROUTINES = `
create function routines.may_hold(sieve bytea, bits jsonb) returns boolean language plpgsql immutable as $$
declare
  -- Joining copies the stored value once. Otherwise each bit would fetch all of it again.
  bytes bytea := sieve || ''::bytea;
begin
  return not exists (
    select from jsonb_array_elements(bits) place where get_bit(bytes, place::integer % bit_length(bytes)) = 0);
end $$;

-- Where the sieve rules a word out, only the entries written after it are read.
create function routines.sift(agent_id text, request jsonb) returns text language plpgsql as $$
declare
  wanted text;
  stored record;
  word jsonb;
  past bigint;
  kept text[] := '{}';
  deadline timestamptz := statement_timestamp() + interval '${PATIENCE}';
begin
  <<each_transcript>>
  foreach wanted in array routines.texts(request->'names') loop
    select id, sieve, sieved_to into stored from hawser.transcripts where ref = hawser.ref(agent_id, wanted);
    continue when not found;
    for i in 0 .. routines.size(request->'words') - 1 loop
      exit when clock_timestamp() > deadline;
      word := request->'words'->i;
      past := case when routines.may_hold(stored.sieve, word->'bits') then 0 else stored.sieved_to end;
      perform from hawser.entries
        where transcript = stored.id and place > past
          and (clock_timestamp() > deadline or entry collate "C" ~ (word->>'pattern'))
        order by place limit 1;
      continue each_transcript when not found;
    end loop;
    kept := kept || wanted;
  end loop;
  return to_json(kept);
end $$;

-- A page ends when its time is up, since the transcripts may be of any size.
create function routines.holding(agent_id text, request jsonb) returns text language plpgsql as $$
declare
  names text[] := routines.texts(request->'names');
  texts text[] := routines.texts(request->'texts');
  done integer := coalesce((request->>'next')::integer, 0);
  deadline timestamptz := clock_timestamp() + '${PAGE_MS} ms';
  kept text[] := '{}';
begin
  while done < cardinality(names) loop
    done := done + 1;
    perform from hawser.entries, unnest(texts) wanted
      where transcript = (select id from hawser.transcripts where ref = hawser.ref(agent_id, names[done]))
        and strpos(entry collate "C", wanted) > 0 limit 1;
    if found then kept := kept || names[done]; end if;
    exit when clock_timestamp() > deadline;
  end loop;
  return json_build_object('items', kept, 'next', nullif(done, cardinality(names)));
end $$;

-- Null unless the transcript needs a new sieve.
create function routines.unsieved(agent_id text, name_wanted text) returns text language plpgsql as $$
begin
  return (
    select json_build_object('id', id, 'last', (select max(place) from hawser.entries where transcript = id))
    from hawser.transcripts
    where ref = hawser.ref(agent_id, name_wanted) and (
      select true from hawser.entries where transcript = id and place > sieved_to
      order by place offset ${FEW_ENTRIES} limit 1));
end $$;

-- The id is checked, since another transcript may have taken the name meanwhile.
create function routines.put_sieve(agent_id text, request jsonb) returns void language sql as $$
  update hawser.transcripts set sieve = decode(request->>'sieve', 'base64'), sieved_to = (request->>'last')::bigint
  where ref = hawser.ref(agent_id, request->>'name') and id = (request->>'id')::bigint
$$;
`;
