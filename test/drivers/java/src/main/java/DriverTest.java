import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.DefaultProtocolVersion;
import com.datastax.oss.driver.api.core.cql.BatchStatement;
import com.datastax.oss.driver.api.core.cql.BatchType;
import com.datastax.oss.driver.api.core.cql.ResultSet;
import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.cql.SimpleStatement;
import com.datastax.oss.driver.api.core.data.CqlDuration;
import com.datastax.oss.driver.api.core.data.CqlVector;
import com.datastax.oss.driver.api.core.metadata.schema.ClusteringOrder;
import com.datastax.oss.driver.api.core.metadata.schema.KeyspaceMetadata;
import com.datastax.oss.driver.api.core.servererrors.AlreadyExistsException;
import com.datastax.oss.driver.api.core.servererrors.InvalidQueryException;
import com.datastax.oss.driver.api.core.servererrors.SyntaxError;
import java.math.BigDecimal;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** The Java driver on its default settings. Usage: DriverTest PORT KEYSPACE */
public final class DriverTest {
  private final CqlSession session;
  private final String keyspace;

  private DriverTest(CqlSession session, String keyspace) {
    this.session = session;
    this.keyspace = keyspace;
  }

  public static void main(String[] args) {
    var address = new InetSocketAddress("127.0.0.1", Integer.parseInt(args[0]));
    try (var session = CqlSession.builder().addContactPoint(address).withLocalDatacenter("datacenter1").build()) {
      equal(session.getContext().getProtocolVersion(), DefaultProtocolVersion.V5);
      var test = new DriverTest(session, args[1]);
      test.createSchema();
      test.metadata();
      test.roundTrip();
      test.batchAndPaging();
      test.conditions();
      test.schemaChange();
      test.errors();
      test.execute("DROP KEYSPACE $ks");
      equal(session.getMetadata().getKeyspace(args[1]).isPresent(), false);
    }
  }

  private static void equal(Object got, Object want) {
    if (!Objects.equals(got, want)) {
      throw new AssertionError("got " + got + ", want " + want);
    }
  }

  private String cql(String text) {
    return text.replace("$ks", keyspace);
  }

  private ResultSet execute(String text) {
    // A schema change on a busy machine can outlast the default two seconds.
    ResultSet result = session.execute(SimpleStatement.newInstance(cql(text)).setTimeout(Duration.ofMinutes(1)));
    equal(result.getExecutionInfo().isSchemaInAgreement(), true);
    return result;
  }

  private ResultSet executePrepared(String text, Object... values) {
    return session.execute(session.prepare(cql(text)).bind(values).setPageSize(4));
  }

  private KeyspaceMetadata schema() {
    return session.getMetadata().getKeyspace(keyspace).orElseThrow();
  }

  private void createSchema() {
    execute("CREATE KEYSPACE $ks WITH replication = {'class': 'NetworkTopologyStrategy', 'datacenter1': 1}");
    execute("CREATE TYPE $ks.place (city text, zip int)");
    execute("CREATE TABLE $ks.visits (who text, n int, at timestamp, price decimal, tags set<text>, scores map<text, double>,"
        + " home frozen<place>, span duration, v vector<float, 2>, note text, PRIMARY KEY (who, n))"
        + " WITH CLUSTERING ORDER BY (n DESC) AND default_time_to_live = 3600");
    execute("CREATE INDEX ON $ks.visits (note)");
  }

  private void metadata() {
    var table = schema().getTable("visits").orElseThrow();
    equal(table.getPartitionKey().get(0).getName().asInternal(), "who");
    equal(List.copyOf(table.getClusteringColumns().values()), List.of(ClusteringOrder.DESC));
    equal(table.getIndex("visits_note_idx").orElseThrow().getTarget(), "note");
    equal(schema().describeWithChildren(false).contains("default_time_to_live = 3600"), true);
    var read = session.prepare(cql("SELECT n FROM $ks.visits WHERE who = ?")).bind("ann");
    equal(session.getMetadata().getTokenMap().orElseThrow().getReplicas(keyspace, read.getRoutingKey()).size(), 1);
  }

  private void roundTrip() {
    List<Object> values = List.of(Instant.ofEpochMilli(1700000000123L), new BigDecimal("1.50"), Set.of("a", "b"), Map.of("x", 0.5),
        schema().getUserDefinedType("place").orElseThrow().newValue("Zürich", 8001), CqlDuration.newInstance(1, 2, 3),
        CqlVector.newInstance(0.5f, -1f));
    String names = "at, price, tags, scores, home, span, v";
    executePrepared("INSERT INTO $ks.visits (who, n, " + names + ") VALUES ('ann', 1, ?, ?, ?, ?, ?, ?, ?)", values.toArray());
    Row row = executePrepared("SELECT " + names + ", TTL(at) AS left FROM $ks.visits WHERE who = ?", "ann").one();
    for (int i = 0; i < values.size(); i++) {
      equal(row.getObject(i), values.get(i));
    }
    equal(row.getInt("left") > 3000 && row.getInt("left") <= 3600, true);
  }

  private void batchAndPaging() {
    var insert = session.prepare(cql("INSERT INTO $ks.visits (who, n) VALUES ('bob', ?)"));
    var batch = BatchStatement.builder(BatchType.LOGGED);
    var want = new ArrayList<Integer>();
    for (int n = 25; n > 0; n--) {
      batch.addStatement(insert.bind(n));
      want.add(n);
    }
    session.execute(batch.build());
    equal(executePrepared("SELECT n FROM $ks.visits WHERE who = ?", "bob").map(row -> row.getInt(0)).all(), want);
  }

  private void conditions() {
    String claim = "INSERT INTO $ks.visits (who, n, note) VALUES ('cy', 1, ?) IF NOT EXISTS";
    equal(executePrepared(claim, "first").wasApplied(), true);
    equal(executePrepared(claim, "second").one().getString("note"), "first");
  }

  private void schemaChange() {
    var read = session.prepare(cql("SELECT * FROM $ks.visits WHERE who = ?"));
    session.execute(read.bind("cy"));
    execute("ALTER TABLE $ks.visits ADD extra int");
    execute("UPDATE $ks.visits SET extra = 7 WHERE who = 'cy' AND n = 1");
    Row row = session.execute(read.bind("cy")).one();
    equal(List.of(row.getInt("extra"), row.getString("note")), List.of(7, "first"));
  }

  private void errors() {
    refused("SELECT nope FROM $ks.visits", InvalidQueryException.class);
    refused("SELECT FROM $ks.visits", SyntaxError.class);
    refused("CREATE TABLE $ks.visits (k int PRIMARY KEY)", AlreadyExistsException.class);
  }

  private void refused(String text, Class<?> want) {
    try {
      execute(text);
    } catch (RuntimeException e) {
      equal(e.getClass(), want);
      return;
    }
    throw new AssertionError("not refused: " + text);
  }
}
