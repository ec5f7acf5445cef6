/** All that a gateway asks for at one moment is one call: one round trip, one transaction, one flush. */
export const BATCH_ROUTINES = `
create function hawser.try_claim(key bigint) returns boolean language plpgsql as $$
begin
  return pg_try_advisory_lock(key);
exception when out_of_memory then
  return false; -- The server's lock table is full.
end $$;

create procedure hawser.run(agent_id text, gateway_id text, batch_number bigint, known bigint, batch text, inout answer text)
language plpgsql as $$
declare
  requests jsonb[];
  request jsonb;
  results text[] := '{}';
  committed text[] := '{}';
  outcome text;
begin
  begin
    requests := array(select jsonb_array_elements(batch::jsonb));
    foreach request in array requests loop
      case request->>'do'
      when 'commit' then
        if cardinality(committed) = 0 then perform hawser.lock_writes(agent_id); end if;
        outcome := hawser.apply(agent_id, request);
        committed := committed || outcome;
        results := results || ('"' || outcome || '"');
      when 'tidy' then
        perform hawser.lock_writes(agent_id);
        results := results || hawser.tidy(agent_id, (request->'seenUntil')::float8)::text;
      when 'claim', 'release' then
        results := results || 'null'::text;
      else
        results := results || coalesce(hawser.read(agent_id, request), 'null');
      end case;
    end loop;
    if cardinality(committed) > 0 then
      insert into hawser.receipts values (gateway_id, batch_number, committed)
        on conflict (gateway) do update set batch = excluded.batch, outcomes = excluded.outcomes, written_at = now();
    end if;
  exception when others then
    answer := json_build_object('refused', sqlerrm);
    return;
  end;
  commit;

  -- Session locks ignore transactions, so they wait until here: a lane's next holder must see this one's commits.
  for i in 1 .. cardinality(requests) loop
    case requests[i]->>'do'
    when 'claim' then results[i] := hawser.try_claim(hawser.claim_key(agent_id, requests[i]->>'name'))::text;
    when 'release' then results[i] := pg_advisory_unlock(hawser.claim_key(agent_id, requests[i]->>'name'))::text;
    else null;
    end case;
  end loop;
  -- Records come last, so that they are at least as new as anything read above.
  answer := format('{"results":[%s],"records":%s}', array_to_string(results, ','), hawser.read_records(agent_id, known));
end $$;
`;
