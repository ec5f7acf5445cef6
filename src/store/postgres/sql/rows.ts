import { PAGE_BYTES } from "./read.ts";

/** The same text that `searchFor` reads, and folded as by `foldText`, though only ASCII letters lose their case. */
const NAMES = `concat_ws(' ', key, fields->>'label', fields->'origin'->>'label', fields->'origin'->>'topic',
  fields->'origin'->>'username', fields->'origin'->>'from', fields->>'lastTo')`;

/** Quicker to search than the names, since they are nearly always ASCII. */
const IDS = `concat_ws(' ', key, fields->'origin'->>'from')`;

/** A row with no usable time is given the present one when it is read. */
const UPDATED_AT = `case jsonb_typeof(fields->'updatedAt') when 'number' then (fields->'updatedAt')::float8 else 'infinity' end`;

/**
 * No index serves these, since one on a row's fields would slow every turn. So each call looks at one page of the
 * table, and sends back only the rows that are wanted.
 */
export const ROW_ROUTINES = String.raw`
create function routines.holds_any(names text, clues text[]) returns boolean language plpgsql immutable as $$
declare
  clue text;
begin
  if octet_length(names) > length(names) then
    names := regexp_replace(normalize(names, nfkd), '[\u0300-\u036f]', '', 'g');
  end if;
  names := lower(names collate "C");
  foreach clue in array clues loop
    if strpos(names, clue) > 0 then return true; end if;
  end loop;
  return false;
end $$;

-- A row that matches but is older than "sendSince" is sent as null, so that it can be counted.
create function routines.read_rows(agent_id text, request jsonb) returns text language plpgsql as $$
declare
  wanted integer := request->>'limit';
  past bytea := decode(coalesce(request->>'next', ''), 'hex');
  clues text[] := case when request ? 'clues' then routines.texts(request->'clues') end;
  in_ids boolean := request ? 'where';
  since float8 := coalesce(request->>'since', '-infinity');
  send_since float8 := coalesce(request->>'sendSince', '-infinity');
  listed record;
  items text[] := '{}';
  bytes bigint := 0;
  next_page json;
begin
  for listed in
    select ref, case when (clues is null or routines.holds_any(case when in_ids then ${IDS} else ${NAMES} end, clues))
                      and at >= since then
             case when at >= send_since then json_build_array(key, fields)::text else 'null' end end as json
    from hawser.sessions, lateral (select ${UPDATED_AT} as at) times
    where agent = agent_id and ref > past order by ref
  loop
    if listed.json is not null then
      items := items || listed.json;
      bytes := bytes + octet_length(listed.json);
    end if;
    wanted := wanted - 1;
    continue when wanted > 0 and bytes <= ${PAGE_BYTES};
    next_page := to_json(encode(listed.ref, 'hex'));
    exit;
  end loop;
  return format('{"items":[%s],"next":%s}', array_to_string(items, ','), coalesce(next_page, 'null'));
end $$;
`;
