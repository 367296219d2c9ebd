CREATE TABLE toolwright_schema (version INTEGER NOT NULL);
CREATE TABLE toolwright_runs (
      id TEXT PRIMARY KEY,
      thread_id TEXT,
      holder TEXT,
      interrupts TEXT, -- NULL while the run has no call to finish
      written_at INTEGER NOT NULL
    );
CREATE INDEX toolwright_runs_thread ON toolwright_runs (thread_id);
CREATE INDEX toolwright_runs_waiting ON toolwright_runs (written_at) WHERE interrupts IS NOT NULL;
CREATE TABLE toolwright_records (
      run_id TEXT NOT NULL REFERENCES toolwright_runs ON DELETE CASCADE,
      position INTEGER NOT NULL,
      record TEXT NOT NULL,
      PRIMARY KEY (run_id, position)
    );
CREATE TABLE toolwright_threads (
      thread_id TEXT NOT NULL,
      list TEXT NOT NULL,
      written_at INTEGER NOT NULL,
      PRIMARY KEY (thread_id, list)
    );
CREATE TABLE toolwright_items (
      thread_id TEXT NOT NULL,
      list TEXT NOT NULL,
      position INTEGER NOT NULL,
      item TEXT NOT NULL,
      PRIMARY KEY (thread_id, list, position),
      FOREIGN KEY (thread_id, list) REFERENCES toolwright_threads ON DELETE CASCADE
    );
CREATE TABLE toolwright_turns (
      thread_id TEXT NOT NULL,
      list TEXT NOT NULL,
      run_id TEXT NOT NULL REFERENCES toolwright_runs ON DELETE CASCADE,
      holder TEXT NOT NULL, -- the turn lasts while this is the run's holder, and alive
      PRIMARY KEY (thread_id, list)
    );
CREATE INDEX toolwright_turns_run ON toolwright_turns (run_id);
CREATE INDEX toolwright_runs_unsettled ON toolwright_runs (thread_id) WHERE interrupts = '[]';
CREATE TABLE toolwright_values (
      key TEXT PRIMARY KEY,
      thread_id TEXT,
      expires_at INTEGER NOT NULL,
      value TEXT NOT NULL
    );
CREATE INDEX toolwright_values_thread ON toolwright_values (thread_id) WHERE thread_id IS NOT NULL;
CREATE INDEX toolwright_values_expiry ON toolwright_values (expires_at);
INSERT INTO toolwright_schema VALUES (2);
INSERT INTO toolwright_runs VALUES ('cut', 'thread', 'b98db7fb-76c4-4289-8c0f-7b250b769fe8', '[]', 1798527642363);
INSERT INTO toolwright_records VALUES ('cut', 0, '{"type":"noted","key":"note","value":1}');
INSERT INTO toolwright_threads VALUES ('thread', 'list', 1798527642426);
INSERT INTO toolwright_items VALUES ('thread', 'list', 1, '"two"');
INSERT INTO toolwright_items VALUES ('thread', 'list', 2, '{"n":null}');
INSERT INTO toolwright_turns VALUES ('thread', 'list', 'cut', 'b98db7fb-76c4-4289-8c0f-7b250b769fe8');
INSERT INTO toolwright_values VALUES ('LHDhK3oGRvkiefQnx7OOczTY5Tic_xZ6HcMOc_gmtoM', 'thread', 8640000000000000, '{"kept":true}');
