CREATE TABLE public.toolwright_records (
    run_id text NOT NULL,
    "position" integer NOT NULL,
    record text NOT NULL
);
CREATE TABLE public.toolwright_runs (
    id text NOT NULL,
    thread_id text,
    holder text,
    interrupts text,
    length integer DEFAULT 0 NOT NULL,
    written_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.toolwright_schema (
    version integer NOT NULL
);
CREATE TABLE public.toolwright_threads (
    thread_id text NOT NULL,
    list text NOT NULL,
    items text[] NOT NULL,
    written_at timestamp with time zone DEFAULT now() NOT NULL
);
INSERT INTO public.toolwright_records VALUES ('finished', 0, '{"type":"opened","version":1,"dryRun":false,"grants":127}');
INSERT INTO public.toolwright_records VALUES ('finished', 1, '{"type":"planned","turn":0,"tool":"lookup","hash":"e652e58450906698","args":{"json":{"id":"1"}}}');
INSERT INTO public.toolwright_records VALUES ('finished', 2, '{"type":"planned","turn":0,"tool":"refund","hash":"d4078a26ab328893","args":{"json":{}}}');
INSERT INTO public.toolwright_records VALUES ('finished', 3, '{"type":"bound","call":0,"sources":[]}');
INSERT INTO public.toolwright_records VALUES ('finished', 4, '{"type":"started","call":0}');
INSERT INTO public.toolwright_records VALUES ('finished', 5, '{"type":"ended","call":0,"ending":{"status":"ok","output":{"json":{"id":"1","placedAt":"1970-01-01T00:00:00.000Z","link":"/orders?key={{private:key}}"},"marks":[{"path":["placedAt"],"was":"Date"},{"path":["link"],"parts":["/orders?key=",{"secret":"key","form":3,"skip":0},""]}]}}}');
INSERT INTO public.toolwright_records VALUES ('finished', 6, '{"type":"bound","call":1,"sources":[["order",0,"lookup"]]}');
INSERT INTO public.toolwright_records VALUES ('finished', 7, '{"type":"asked","call":1,"question":{"kind":"input","arg":"method","prompt":"Refund to?","inputType":"choice","choices":["card","credit"],"id":"finished.1.method"}}');
INSERT INTO public.toolwright_records VALUES ('finished', 8, '{"type":"answered","call":1,"id":"finished.1.method","value":{"json":"credit"}}');
INSERT INTO public.toolwright_records VALUES ('finished', 9, '{"type":"asked","call":1,"question":{"id":"finished.1","prompt":"Allow refund with {}?","kind":"approval","inputType":"boolean","expiresAt":"3026-04-27T19:11:27.983Z"}}');
INSERT INTO public.toolwright_records VALUES ('paused', 0, '{"type":"opened","version":1,"threadId":"thread","dryRun":false,"grants":127}');
INSERT INTO public.toolwright_records VALUES ('paused', 1, '{"type":"planned","turn":0,"tool":"lookup","hash":"e652e58450906698","args":{"json":{"id":"2"}}}');
INSERT INTO public.toolwright_records VALUES ('paused', 2, '{"type":"planned","turn":0,"tool":"refund","hash":"d4078a26ab328893","args":{"json":{}}}');
INSERT INTO public.toolwright_records VALUES ('paused', 3, '{"type":"bound","call":0,"sources":[]}');
INSERT INTO public.toolwright_records VALUES ('paused', 4, '{"type":"started","call":0}');
INSERT INTO public.toolwright_records VALUES ('paused', 5, '{"type":"ended","call":0,"ending":{"status":"ok","output":{"json":{"id":"2","placedAt":"1970-01-01T00:00:00.000Z","link":"/orders?key={{private:key}}"},"marks":[{"path":["placedAt"],"was":"Date"},{"path":["link"],"parts":["/orders?key=",{"secret":"key","form":3,"skip":0},""]}]}}}');
INSERT INTO public.toolwright_records VALUES ('paused', 6, '{"type":"bound","call":1,"sources":[["order",0,"lookup"]]}');
INSERT INTO public.toolwright_records VALUES ('paused', 7, '{"type":"asked","call":1,"question":{"kind":"input","arg":"method","prompt":"Refund to?","inputType":"choice","choices":["card","credit"],"id":"paused.1.method"}}');
INSERT INTO public.toolwright_records VALUES ('paused', 8, '{"type":"answered","call":1,"id":"paused.1.method","value":{"json":"credit"}}');
INSERT INTO public.toolwright_records VALUES ('paused', 9, '{"type":"asked","call":1,"question":{"id":"paused.1","prompt":"Allow refund with {}?","kind":"approval","inputType":"boolean","expiresAt":"3026-04-27T19:11:28.053Z"}}');
INSERT INTO public.toolwright_records VALUES ('in-doubt', 0, '{"type":"opened","version":1,"dryRun":false,"grants":127}');
INSERT INTO public.toolwright_records VALUES ('in-doubt', 1, '{"type":"planned","turn":0,"tool":"lookup","hash":"e652e58450906698","args":{"json":{"id":"3"}}}');
INSERT INTO public.toolwright_records VALUES ('in-doubt', 2, '{"type":"planned","turn":0,"tool":"refund","hash":"d4078a26ab328893","args":{"json":{}}}');
INSERT INTO public.toolwright_records VALUES ('in-doubt', 3, '{"type":"bound","call":0,"sources":[]}');
INSERT INTO public.toolwright_records VALUES ('in-doubt', 4, '{"type":"started","call":0}');
INSERT INTO public.toolwright_records VALUES ('in-doubt', 5, '{"type":"ended","call":0,"ending":{"status":"ok","output":{"json":{"id":"3","placedAt":"1970-01-01T00:00:00.000Z","link":"/orders?key={{private:key}}"},"marks":[{"path":["placedAt"],"was":"Date"},{"path":["link"],"parts":["/orders?key=",{"secret":"key","form":3,"skip":0},""]}]}}}');
INSERT INTO public.toolwright_records VALUES ('in-doubt', 6, '{"type":"bound","call":1,"sources":[["order",0,"lookup"]]}');
INSERT INTO public.toolwright_records VALUES ('in-doubt', 7, '{"type":"asked","call":1,"question":{"kind":"input","arg":"method","prompt":"Refund to?","inputType":"choice","choices":["card","credit"],"id":"in-doubt.1.method"}}');
INSERT INTO public.toolwright_records VALUES ('in-doubt', 8, '{"type":"answered","call":1,"id":"in-doubt.1.method","value":{"json":"credit"}}');
INSERT INTO public.toolwright_records VALUES ('in-doubt', 9, '{"type":"asked","call":1,"question":{"id":"in-doubt.1","prompt":"Allow refund with {}?","kind":"approval","inputType":"boolean","expiresAt":"3026-04-27T19:11:28.117Z"}}');
INSERT INTO public.toolwright_records VALUES ('finished', 10, '{"type":"answered","call":1,"id":"finished.1","value":{"json":true},"by":"user-1"}');
INSERT INTO public.toolwright_records VALUES ('finished', 11, '{"type":"started","call":1}');
INSERT INTO public.toolwright_records VALUES ('finished', 12, '{"type":"ended","call":1,"ending":{"status":"ok","output":{"json":"Refunded 1"}}}');
INSERT INTO public.toolwright_records VALUES ('in-doubt', 10, '{"type":"answered","call":1,"id":"in-doubt.1","value":{"json":true}}');
INSERT INTO public.toolwright_records VALUES ('in-doubt', 11, '{"type":"started","call":1}');
INSERT INTO public.toolwright_records VALUES ('in-doubt', 12, '{"type":"retried","call":1}');
INSERT INTO public.toolwright_records VALUES ('in-doubt', 13, '{"type":"started","call":1}');
INSERT INTO public.toolwright_runs VALUES ('paused', 'thread', NULL, '[{"id":"paused.1","prompt":"Allow refund with {}?","kind":"approval","inputType":"boolean","expiresAt":"3026-04-27T19:11:28.053Z","tool":"refund","callId":"refund#1","args":{},"injected":{"order":{"id":"2","placedAt":"1970-01-01T00:00:00.000Z","link":"/orders?key={{private:key}}"},"method":"credit"}}]', 10, '2026-12-25 19:11:28.057252+00');
INSERT INTO public.toolwright_runs VALUES ('finished', NULL, NULL, NULL, 13, '2026-12-25 19:11:28.161291+00');
INSERT INTO public.toolwright_runs VALUES ('in-doubt', NULL, '8aefefc1-9c92-4a71-8f67-da64ce4798b6', '[]', 14, '2026-12-25 19:11:31.091849+00');
INSERT INTO public.toolwright_schema VALUES (1);
INSERT INTO public.toolwright_threads VALUES ('thread', 'latest:lookup', '{"{\"hash\":\"e652e58450906698\",\"ok\":true,\"output\":{\"json\":{\"id\":\"2\",\"placedAt\":\"1970-01-01T00:00:00.000Z\",\"link\":\"/orders?key={{private:key}}\"},\"marks\":[{\"path\":[\"placedAt\"],\"was\":\"Date\"},{\"path\":[\"link\"],\"parts\":[\"/orders?key=\",{\"secret\":\"key\",\"form\":3,\"skip\":0},\"\"]}]}}"}', '2026-12-25 19:11:28.018041+00');
ALTER TABLE ONLY public.toolwright_records
    ADD CONSTRAINT toolwright_records_pkey PRIMARY KEY (run_id, "position");
ALTER TABLE ONLY public.toolwright_runs
    ADD CONSTRAINT toolwright_runs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.toolwright_threads
    ADD CONSTRAINT toolwright_threads_pkey PRIMARY KEY (thread_id, list);
CREATE INDEX toolwright_runs_thread ON public.toolwright_runs USING btree (thread_id);
CREATE INDEX toolwright_runs_waiting ON public.toolwright_runs USING btree (written_at) WHERE (interrupts IS NOT NULL);
ALTER TABLE ONLY public.toolwright_records
    ADD CONSTRAINT toolwright_records_run_id_fkey FOREIGN KEY (run_id) REFERENCES public.toolwright_runs(id) ON DELETE CASCADE;
