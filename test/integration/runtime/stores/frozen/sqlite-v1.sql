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
    items TEXT NOT NULL,
    written_at INTEGER NOT NULL,
    PRIMARY KEY (thread_id, list)
  );
INSERT INTO toolwright_schema VALUES (1);
INSERT INTO toolwright_runs VALUES ('finished', NULL, NULL, NULL, 1798225882687);
INSERT INTO toolwright_runs VALUES ('paused', 'thread', NULL, '[{"id":"paused.1","prompt":"Allow refund with {}?","kind":"approval","inputType":"boolean","expiresAt":"3026-04-27T19:11:22.574Z","tool":"refund","callId":"refund#1","args":{},"injected":{"order":{"id":"2","placedAt":"1970-01-01T00:00:00.000Z","link":"/orders?key={{private:key}}"},"method":"credit"}}]', 1798225882574);
INSERT INTO toolwright_runs VALUES ('in-doubt', NULL, '090fb5d8-b3dd-43c5-836c-c21001bdc70d', '[]', 1798225885603);
INSERT INTO toolwright_records VALUES ('finished', 0, '{"type":"opened","version":1,"dryRun":false,"grants":127}');
INSERT INTO toolwright_records VALUES ('finished', 1, '{"type":"planned","turn":0,"tool":"lookup","hash":"e652e58450906698","args":{"json":{"id":"1"}}}');
INSERT INTO toolwright_records VALUES ('finished', 2, '{"type":"planned","turn":0,"tool":"refund","hash":"d4078a26ab328893","args":{"json":{}}}');
INSERT INTO toolwright_records VALUES ('finished', 3, '{"type":"bound","call":0,"sources":[]}');
INSERT INTO toolwright_records VALUES ('finished', 4, '{"type":"started","call":0}');
INSERT INTO toolwright_records VALUES ('finished', 5, '{"type":"ended","call":0,"ending":{"status":"ok","output":{"json":{"id":"1","placedAt":"1970-01-01T00:00:00.000Z","link":"/orders?key={{private:key}}"},"marks":[{"path":["placedAt"],"was":"Date"},{"path":["link"],"parts":["/orders?key=",{"secret":"key","form":3,"skip":0},""]}]}}}');
INSERT INTO toolwright_records VALUES ('finished', 6, '{"type":"bound","call":1,"sources":[["order",0,"lookup"]]}');
INSERT INTO toolwright_records VALUES ('finished', 7, '{"type":"asked","call":1,"question":{"kind":"input","arg":"method","prompt":"Refund to?","inputType":"choice","choices":["card","credit"],"id":"finished.1.method"}}');
INSERT INTO toolwright_records VALUES ('finished', 8, '{"type":"answered","call":1,"id":"finished.1.method","value":{"json":"credit"}}');
INSERT INTO toolwright_records VALUES ('finished', 9, '{"type":"asked","call":1,"question":{"id":"finished.1","prompt":"Allow refund with {}?","kind":"approval","inputType":"boolean","expiresAt":"3026-04-27T19:11:22.517Z"}}');
INSERT INTO toolwright_records VALUES ('paused', 0, '{"type":"opened","version":1,"threadId":"thread","dryRun":false,"grants":127}');
INSERT INTO toolwright_records VALUES ('paused', 1, '{"type":"planned","turn":0,"tool":"lookup","hash":"e652e58450906698","args":{"json":{"id":"2"}}}');
INSERT INTO toolwright_records VALUES ('paused', 2, '{"type":"planned","turn":0,"tool":"refund","hash":"d4078a26ab328893","args":{"json":{}}}');
INSERT INTO toolwright_records VALUES ('paused', 3, '{"type":"bound","call":0,"sources":[]}');
INSERT INTO toolwright_records VALUES ('paused', 4, '{"type":"started","call":0}');
INSERT INTO toolwright_records VALUES ('paused', 5, '{"type":"ended","call":0,"ending":{"status":"ok","output":{"json":{"id":"2","placedAt":"1970-01-01T00:00:00.000Z","link":"/orders?key={{private:key}}"},"marks":[{"path":["placedAt"],"was":"Date"},{"path":["link"],"parts":["/orders?key=",{"secret":"key","form":3,"skip":0},""]}]}}}');
INSERT INTO toolwright_records VALUES ('paused', 6, '{"type":"bound","call":1,"sources":[["order",0,"lookup"]]}');
INSERT INTO toolwright_records VALUES ('paused', 7, '{"type":"asked","call":1,"question":{"kind":"input","arg":"method","prompt":"Refund to?","inputType":"choice","choices":["card","credit"],"id":"paused.1.method"}}');
INSERT INTO toolwright_records VALUES ('paused', 8, '{"type":"answered","call":1,"id":"paused.1.method","value":{"json":"credit"}}');
INSERT INTO toolwright_records VALUES ('paused', 9, '{"type":"asked","call":1,"question":{"id":"paused.1","prompt":"Allow refund with {}?","kind":"approval","inputType":"boolean","expiresAt":"3026-04-27T19:11:22.574Z"}}');
INSERT INTO toolwright_records VALUES ('in-doubt', 0, '{"type":"opened","version":1,"dryRun":false,"grants":127}');
INSERT INTO toolwright_records VALUES ('in-doubt', 1, '{"type":"planned","turn":0,"tool":"lookup","hash":"e652e58450906698","args":{"json":{"id":"3"}}}');
INSERT INTO toolwright_records VALUES ('in-doubt', 2, '{"type":"planned","turn":0,"tool":"refund","hash":"d4078a26ab328893","args":{"json":{}}}');
INSERT INTO toolwright_records VALUES ('in-doubt', 3, '{"type":"bound","call":0,"sources":[]}');
INSERT INTO toolwright_records VALUES ('in-doubt', 4, '{"type":"started","call":0}');
INSERT INTO toolwright_records VALUES ('in-doubt', 5, '{"type":"ended","call":0,"ending":{"status":"ok","output":{"json":{"id":"3","placedAt":"1970-01-01T00:00:00.000Z","link":"/orders?key={{private:key}}"},"marks":[{"path":["placedAt"],"was":"Date"},{"path":["link"],"parts":["/orders?key=",{"secret":"key","form":3,"skip":0},""]}]}}}');
INSERT INTO toolwright_records VALUES ('in-doubt', 6, '{"type":"bound","call":1,"sources":[["order",0,"lookup"]]}');
INSERT INTO toolwright_records VALUES ('in-doubt', 7, '{"type":"asked","call":1,"question":{"kind":"input","arg":"method","prompt":"Refund to?","inputType":"choice","choices":["card","credit"],"id":"in-doubt.1.method"}}');
INSERT INTO toolwright_records VALUES ('in-doubt', 8, '{"type":"answered","call":1,"id":"in-doubt.1.method","value":{"json":"credit"}}');
INSERT INTO toolwright_records VALUES ('in-doubt', 9, '{"type":"asked","call":1,"question":{"id":"in-doubt.1","prompt":"Allow refund with {}?","kind":"approval","inputType":"boolean","expiresAt":"3026-04-27T19:11:22.647Z"}}');
INSERT INTO toolwright_records VALUES ('finished', 10, '{"type":"answered","call":1,"id":"finished.1","value":{"json":true},"by":"user-1"}');
INSERT INTO toolwright_records VALUES ('finished', 11, '{"type":"started","call":1}');
INSERT INTO toolwright_records VALUES ('finished', 12, '{"type":"ended","call":1,"ending":{"status":"ok","output":{"json":"Refunded 1"}}}');
INSERT INTO toolwright_records VALUES ('in-doubt', 10, '{"type":"answered","call":1,"id":"in-doubt.1","value":{"json":true}}');
INSERT INTO toolwright_records VALUES ('in-doubt', 11, '{"type":"started","call":1}');
INSERT INTO toolwright_records VALUES ('in-doubt', 12, '{"type":"retried","call":1}');
INSERT INTO toolwright_records VALUES ('in-doubt', 13, '{"type":"started","call":1}');
INSERT INTO toolwright_threads VALUES ('thread', 'latest:lookup', '[{"hash":"e652e58450906698","ok":true,"output":{"json":{"id":"2","placedAt":"1970-01-01T00:00:00.000Z","link":"/orders?key={{private:key}}"},"marks":[{"path":["placedAt"],"was":"Date"},{"path":["link"],"parts":["/orders?key=",{"secret":"key","form":3,"skip":0},""]}]}}]', 1798225882539);
