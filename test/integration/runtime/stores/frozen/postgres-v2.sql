CREATE TABLE public.toolwright_items (
    thread_id text NOT NULL,
    list text NOT NULL,
    "position" bigint NOT NULL,
    item text NOT NULL
);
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
    written_at timestamp with time zone DEFAULT now() NOT NULL,
    start bigint DEFAULT 0 NOT NULL,
    length bigint DEFAULT 0 NOT NULL
);
CREATE TABLE public.toolwright_turns (
    thread_id text NOT NULL,
    list text NOT NULL,
    run_id text NOT NULL,
    holder text NOT NULL
);
CREATE TABLE public.toolwright_values (
    key text NOT NULL,
    thread_id text,
    expires_at bigint NOT NULL,
    value text NOT NULL
);
INSERT INTO public.toolwright_items VALUES ('thread', 'list', 1, '"two"');
INSERT INTO public.toolwright_items VALUES ('thread', 'list', 2, '{"n":null}');
INSERT INTO public.toolwright_records VALUES ('cut', 0, '{"type":"noted","key":"note","value":1}');
INSERT INTO public.toolwright_runs VALUES ('cut', 'thread', 'b61ffb04-2bc3-475f-99c4-11613c28b8fd', '[]', 1, '2026-12-29 07:00:32.760055+00');
INSERT INTO public.toolwright_schema VALUES (2);
INSERT INTO public.toolwright_threads VALUES ('thread', 'list', '2026-12-29 07:00:32.857768+00', 1, 3);
INSERT INTO public.toolwright_turns VALUES ('thread', 'list', 'cut', 'b61ffb04-2bc3-475f-99c4-11613c28b8fd');
INSERT INTO public.toolwright_values VALUES ('LHDhK3oGRvkiefQnx7OOczTY5Tic_xZ6HcMOc_gmtoM', 'thread', 8640000000000000, '{"kept":true}');
ALTER TABLE ONLY public.toolwright_items
    ADD CONSTRAINT toolwright_items_pkey PRIMARY KEY (thread_id, list, "position");
ALTER TABLE ONLY public.toolwright_records
    ADD CONSTRAINT toolwright_records_pkey PRIMARY KEY (run_id, "position");
ALTER TABLE ONLY public.toolwright_runs
    ADD CONSTRAINT toolwright_runs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.toolwright_threads
    ADD CONSTRAINT toolwright_threads_pkey PRIMARY KEY (thread_id, list);
ALTER TABLE ONLY public.toolwright_turns
    ADD CONSTRAINT toolwright_turns_pkey PRIMARY KEY (thread_id, list);
ALTER TABLE ONLY public.toolwright_values
    ADD CONSTRAINT toolwright_values_pkey PRIMARY KEY (key);
CREATE INDEX toolwright_runs_thread ON public.toolwright_runs USING btree (thread_id);
CREATE INDEX toolwright_runs_unsettled ON public.toolwright_runs USING btree (thread_id) WHERE (interrupts = '[]'::text);
CREATE INDEX toolwright_runs_waiting ON public.toolwright_runs USING btree (written_at) WHERE (interrupts IS NOT NULL);
CREATE INDEX toolwright_turns_run ON public.toolwright_turns USING btree (run_id);
CREATE INDEX toolwright_values_expiry ON public.toolwright_values USING btree (expires_at);
CREATE INDEX toolwright_values_thread ON public.toolwright_values USING btree (thread_id) WHERE (thread_id IS NOT NULL);
ALTER TABLE ONLY public.toolwright_items
    ADD CONSTRAINT toolwright_items_thread_id_list_fkey FOREIGN KEY (thread_id, list) REFERENCES public.toolwright_threads(thread_id, list) ON DELETE CASCADE;
ALTER TABLE ONLY public.toolwright_records
    ADD CONSTRAINT toolwright_records_run_id_fkey FOREIGN KEY (run_id) REFERENCES public.toolwright_runs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.toolwright_turns
    ADD CONSTRAINT toolwright_turns_run_id_fkey FOREIGN KEY (run_id) REFERENCES public.toolwright_runs(id) ON DELETE CASCADE;
