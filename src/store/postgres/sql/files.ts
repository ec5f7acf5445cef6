/** The routines behind `Store.files`. Bytes travel as base64. */
export const FILE_ROUTINES = `
create function routines.owner_ref(agent_id text, transcript text) returns bytea language sql stable
  return hawser.ref(agent_id, hawser.live_name(transcript));

create function routines.put_file_part(agent_id text, request jsonb) returns void language sql as $$
  insert into hawser.files (owner_ref, id, part, parts, agent, owner, bytes)
    values (routines.owner_ref(agent_id, request->>'name'), request->>'id', (request->'part')::integer,
            (request->'parts')::integer, agent_id, hawser.live_name(request->>'name'), decode(request->>'bytes', 'base64'))
    on conflict do nothing
$$;

create function routines.read_file_part(agent_id text, request jsonb) returns text language sql as $$
  select json_build_object('parts', parts, 'bytes', encode(bytes, 'base64'))::text from hawser.files
  where owner_ref = routines.owner_ref(agent_id, request->>'name')
    and id = request->>'id' and part = (request->'part')::integer
$$;

create function routines.read_file_ids(agent_id text, request jsonb) returns text language sql as $$
  select to_json(array(
    select id from hawser.files where owner_ref = routines.owner_ref(agent_id, request->>'name')
    group by id having count(*) = max(parts)))::text
$$;

create function routines.has_transcript(agent_id text, live_name text) returns boolean language sql stable
  return exists (select from hawser.transcripts where md5(hawser.live_name(name)) = md5(live_name) and agent = agent_id);

-- Runs after a rename or an erasure. The old name's files stay only while another transcript has the same live name.
create function routines.move_files(agent_id text, item jsonb) returns void language plpgsql as $$
declare
  old_name text := hawser.live_name(item->>'name');
  new_name text := hawser.live_name(item->>'renameTo');
begin
  if old_name = new_name then return; end if;
  if new_name is not null then
    insert into hawser.files
      select hawser.ref(agent_id, new_name), id, part, parts, agent, new_name, stored_at, bytes
      from hawser.files where owner_ref = hawser.ref(agent_id, old_name)
      on conflict do nothing;
  end if;
  delete from hawser.files
    where owner_ref = hawser.ref(agent_id, old_name) and not routines.has_transcript(agent_id, old_name);
end $$;
`;
