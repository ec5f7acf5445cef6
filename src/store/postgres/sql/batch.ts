/** The result of a read that must be asked for again, because the batch's answer is large enough already. */
export const PUT_OFF = "put-off";
const ANSWER_BYTES = 4_000_000;

/** All that a gateway asks for at one moment is one call: one round trip, one transaction, one flush. */
export const BATCH_ROUTINES = `
create function routines.try_claim(key bigint) returns boolean language plpgsql as $$
begin
  return pg_try_advisory_lock(key);
exception when out_of_memory then
  return false; -- The server's lock table is full.
end $$;

create procedure routines.run(agent_id text, gateway_id text, batch_number bigint, known bigint, batch text, inout answer text)
language plpgsql as $$
declare
  requests jsonb[];
  request jsonb;
  results text[] := '{}';
  committed text[] := '{}';
  outcome text;
  bytes_read bigint := 0;
begin
  begin
    requests := array(select jsonb_array_elements(batch::jsonb));
    foreach request in array requests loop
      case request->>'do'
      when 'commit' then
        if cardinality(committed) = 0 then perform routines.lock_writes(agent_id); end if;
        outcome := routines.apply(agent_id, request);
        committed := committed || outcome;
        results := results || ('"' || outcome || '"');
      when 'tidy' then
        perform routines.lock_writes(agent_id);
        results := results || routines.tidy(agent_id, (request->'seenUntil')::float8)::text;
      when 'rehearse' then
        perform routines.lock_writes(agent_id);
        perform routines.rehearse(agent_id, request);
        results := results || 'true'::text;
      when 'put-file-part' then
        perform routines.lock_writes(agent_id);
        perform routines.put_file_part(agent_id, request);
        results := results || 'null'::text;
      when 'put-sieve' then
        perform routines.lock_writes(agent_id);
        perform routines.put_sieve(agent_id, request);
        results := results || 'null'::text;
      when 'claim', 'release' then
        results := results || 'null'::text;
      else
        if bytes_read > ${ANSWER_BYTES} then
          outcome := '"${PUT_OFF}"';
        else
          outcome := coalesce(routines.read(agent_id, request), 'null');
          bytes_read := bytes_read + octet_length(outcome);
        end if;
        results := results || outcome;
      end case;
    end loop;
    if cardinality(committed) > 0 then
      insert into hawser.receipts values (gateway_id, batch_number, committed)
        on conflict (gateway) do update set batch = excluded.batch, outcomes = excluded.outcomes, written_at = now();
    end if;
  exception when others then
    answer := json_build_object('refused', sqlerrm, 'sqlState', sqlstate);
    return;
  end;
  commit;

  -- Session locks ignore transactions, so they wait until here: a lane's next holder must see this one's commits.
  for i in 1 .. cardinality(requests) loop
    case requests[i]->>'do'
    when 'claim' then results[i] := routines.try_claim(routines.claim_key(agent_id, requests[i]->>'name'))::text;
    when 'release' then results[i] := pg_advisory_unlock(routines.claim_key(agent_id, requests[i]->>'name'))::text;
    else null;
    end case;
  end loop;
  -- Records come last, so that they are at least as new as anything read above.
  answer := format('{"results":[%s],%s}', array_to_string(results, ','), routines.read_records(agent_id, known));
end $$;
`;
