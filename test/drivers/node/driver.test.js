// The Node.js driver on its default settings. Usage: node driver.test.js PORT KEYSPACE
'use strict';
const assert = require('node:assert/strict');
const { after, before, test } = require('node:test');
const { Client, types } = require('cassandra-driver');

const [port, keyspace] = process.argv.slice(2);
const client = new Client({ contactPoints: [`127.0.0.1:${port}`], localDataCenter: 'datacenter1' });
const prepared = (query, values, options) => client.execute(query, values, { prepare: true, ...options });

before(async () => {
  await client.execute(`CREATE KEYSPACE ${keyspace} WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}`);
  await client.execute(`USE ${keyspace}`);
  await client.execute('CREATE TYPE place (city text, zip int)');
  await client.execute(`CREATE TABLE visits (who text, n int, at timestamp, id timeuuid, big bigint, tags set<text>,
    scores map<text, double>, home frozen<place>, span duration, note text, PRIMARY KEY (who, n))
    WITH CLUSTERING ORDER BY (n DESC) AND default_time_to_live = 3600`);
  await client.execute('CREATE INDEX ON visits (note)');
});

after(() => client.execute(`DROP KEYSPACE ${keyspace}`).finally(() => client.shutdown()));

test('values come back as they were written', async () => {
  const visit = {
    at: new Date(1700000000123),
    id: types.TimeUuid.now(),
    big: types.Long.fromString('-9223372036854775808'),
    tags: ['a', 'b'],
    scores: { x: 0.5 },
    home: { city: 'Zürich', zip: 8001 },
    span: new types.Duration(1, 2, 3),
  };
  const names = Object.keys(visit);
  await prepared(`INSERT INTO visits (who, n, ${names}) VALUES ('ann', 1, ${names.map((name) => `:${name}`)})`, visit);
  const { left, ...row } = (await client.execute(`SELECT ${names}, TTL(at) AS left FROM visits WHERE who = ?`, ['ann'])).first();
  assert.deepEqual(row, visit);
  assert.ok(left > 3000 && left <= 3600);
});

test('batches and paging', async () => {
  const numbers = Array.from({ length: 25 }, (_, i) => 25 - i);
  await client.batch(numbers.map((n) => ({ query: 'INSERT INTO visits (who, n) VALUES (?, ?)', params: ['bob', n] })), { prepare: true });
  const got = [];
  for await (const row of await prepared('SELECT n FROM visits WHERE who = ?', ['bob'], { fetchSize: 4 })) {
    got.push(row.n);
  }
  assert.deepEqual(got, numbers);
});

test('conditional writes', async () => {
  const claim = (note) => prepared("INSERT INTO visits (who, n, note) VALUES ('cy', 1, ?) IF NOT EXISTS", [note]);
  assert.ok((await claim('first')).wasApplied());
  assert.equal((await claim('second')).first().note, 'first');
});

test('a prepared statement follows a schema change', async () => {
  await client.execute("INSERT INTO visits (who, n, note) VALUES ('di', 1, 'old')");
  const read = async () => (await prepared('SELECT * FROM visits WHERE who = ?', ['di'])).first();
  await read();
  await client.execute('ALTER TABLE visits ADD extra int');
  const { extra, note } = await read();
  assert.deepEqual([extra, note], [null, 'old']);
});

test('metadata', async () => {
  const table = await client.metadata.getTable(keyspace, 'visits');
  assert.deepEqual(table.partitionKeys.map((c) => c.name), ['who']);
  assert.deepEqual(table.clusteringOrder, ['DESC']);
  assert.equal(table.defaultTtl, 3600);
  assert.deepEqual(table.indexes.map((index) => index.name), ['visits_note_idx']);
  assert.deepEqual((await client.metadata.getUdt(keyspace, 'place')).fields.map((f) => f.name), ['city', 'zip']);
  assert.equal(client.getReplicas(keyspace, Buffer.from('ann')).length, 1);
});

test('errors', async () => {
  const codes = types.responseErrorCodes;
  await assert.rejects(client.execute('SELECT nope FROM visits'), { code: codes.invalid });
  await assert.rejects(client.execute('SELECT FROM visits'), { code: codes.syntaxError });
  await assert.rejects(client.execute('CREATE TABLE visits (k int PRIMARY KEY)'), { code: codes.alreadyExists, table: 'visits' });
});
