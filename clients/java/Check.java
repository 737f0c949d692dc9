import static java.util.Map.entry;

import com.datastax.oss.driver.api.core.AllNodesFailedException;
import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.CqlSessionBuilder;
import com.datastax.oss.driver.api.core.ProtocolVersion;
import com.datastax.oss.driver.api.core.config.DefaultDriverOption;
import com.datastax.oss.driver.api.core.config.DriverConfigLoader;
import com.datastax.oss.driver.api.core.connection.ClosedConnectionException;
import com.datastax.oss.driver.api.core.cql.BatchStatement;
import com.datastax.oss.driver.api.core.cql.BatchType;
import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.cql.SimpleStatement;
import com.datastax.oss.driver.api.core.cql.Statement;
import com.datastax.oss.driver.api.core.data.CqlDuration;
import com.datastax.oss.driver.api.core.data.CqlVector;
import com.datastax.oss.driver.api.core.metadata.schema.ClusteringOrder;
import com.datastax.oss.driver.api.core.metadata.schema.KeyspaceMetadata;
import com.datastax.oss.driver.api.core.servererrors.AlreadyExistsException;
import com.datastax.oss.driver.api.core.servererrors.InvalidConfigurationInQueryException;
import com.datastax.oss.driver.api.core.servererrors.InvalidQueryException;
import com.datastax.oss.driver.api.core.servererrors.QueryValidationException;
import com.datastax.oss.driver.api.core.servererrors.SyntaxError;
import com.datastax.oss.driver.api.core.type.DataTypes;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Apache's Java driver: as it comes, or with LZ4 when the server wants TLS. */
final class Check {
  private static final String KEYSPACE = "clients_java";
  private static final Map<Class<?>, String> ERRORS = Map.of(
      SyntaxError.class, "Syntax",
      InvalidQueryException.class, "Invalid",
      InvalidConfigurationInQueryException.class, "Config",
      AlreadyExistsException.class, "AlreadyExists");

  private final CqlSession session;

  private Check(CqlSession session) {
    this.session = session;
  }

  public static void main(String[] args) throws Exception {
    var warnings = Harness.watchWarnings();
    try (var other = builder().build()) {
      other.execute("DROP KEYSPACE IF EXISTS " + KEYSPACE);
      other.execute("CREATE KEYSPACE " + KEYSPACE
          + " WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}");
      try (var session = builder().withKeyspace(KEYSPACE).build()) {
        Harness.expect("protocol", session.getContext().getProtocolVersion(), ProtocolVersion.V5);
        var check = new Check(session);
        check.steps();
        check.types();
        check.batch();
        check.metadata(other);
        Harness.expect("warnings", warnings, List.of());
        if (Harness.RESTART != null) {
          check.restart();
        }
      }
    }
  }

  private static CqlSessionBuilder builder() throws Exception {
    // A schema change spends one of the default two seconds in the driver's own debouncing.
    var config = DriverConfigLoader.programmaticBuilder()
        .withDuration(DefaultDriverOption.REQUEST_TIMEOUT, Duration.ofSeconds(30));
    var builder = CqlSession.builder()
        .addContactPoint(new InetSocketAddress("127.0.0.1", Harness.PORT))
        .withLocalDatacenter("datacenter1");
    if (Harness.CA != null) {
      config.withString(DefaultDriverOption.PROTOCOL_COMPRESSION, "lz4");
      config.withDuration(DefaultDriverOption.METADATA_SCHEMA_WINDOW, Duration.ofMillis(10));
      builder.withSslContext(Harness.tls())
          .withAuthCredentials(System.getenv("CQL_USER"), System.getenv("CQL_PASSWORD"));
    }
    return builder.withConfigLoader(config.build());
  }

  private static String cells(Row row) {
    return IntStream.range(0, row.size())
        .mapToObj(i -> String.valueOf(row.getObject(i)))
        .collect(Collectors.joining("|"));
  }

  private void steps() throws Exception {
    for (var step : Harness.steps()) {
      try {
        Statement<?> statement = step.values() == null
            ? SimpleStatement.newInstance(step.cql())
            : session.prepare(step.cql()).bind(step.values().toArray());
        var rows = session.execute(statement.setPageSize(2)).map(Check::cells).all();
        Harness.expect(step.cql(), rows, step.rows());
        Harness.expect(step.cql(), null, step.error());
      } catch (QueryValidationException refusal) {
        Harness.expect(step.cql() + ": " + refusal, ERRORS.getOrDefault(refusal.getClass(), "another"), step.error());
      }
    }
  }

  private Map<String, Object> kinds() throws Exception {
    return Map.ofEntries(
        entry("c_ascii", "plain"),
        entry("c_bigint", -9007199254740993L),
        entry("c_blob", ByteBuffer.wrap(new byte[] {0, -1})),
        entry("c_boolean", true),
        entry("c_date", LocalDate.parse("1969-07-20")),
        entry("c_decimal", new BigDecimal("-12.50")),
        entry("c_double", 0.1),
        entry("c_duration", CqlDuration.newInstance(1, 2, 3)),
        entry("c_float", 1.5f),
        entry("c_inet", InetAddress.getByName("2001:db8::1")),
        entry("c_smallint", (short) -300),
        entry("c_text", "éphémère"),
        entry("c_time", LocalTime.parse("01:02:03.000000004")),
        entry("c_timestamp", Instant.parse("2030-01-02T03:04:05.678Z")),
        entry("c_timeuuid", UUID.fromString("5b6962dc-bc6c-11ee-8d10-0242ac120002")),
        entry("c_tinyint", (byte) -7),
        entry("c_uuid", UUID.fromString("0f8fad5b-d9cb-469f-a165-70867728950e")),
        entry("c_varint", BigInteger.TWO.pow(64)),
        entry("c_list", List.of(3, 1, 3)),
        entry("c_set", Set.of("a", "b")),
        entry("c_map", Map.of("x", List.of(1, 2))),
        entry("c_tuple", DataTypes.tupleOf(DataTypes.INT, DataTypes.TEXT).newValue(1, "one")),
        entry("c_udt", keyspace().getUserDefinedType("place").orElseThrow().newValue("Oslo", 150)),
        entry("c_vector", CqlVector.newInstance(0.5f, -2f)));
  }

  private void types() throws Exception {
    var kinds = kinds();
    var insert = "INSERT INTO kinds (k, %s) VALUES (2, :%s)"
        .formatted(String.join(", ", kinds.keySet()), String.join(", :", kinds.keySet()));
    session.execute(insert, kinds);
    var select = session.prepare("SELECT * FROM kinds WHERE k = :key");
    for (int key : List.of(1, 2)) {
      var row = session.execute(select.bind().setInt("key", key)).one();
      kinds.forEach((name, want) -> Harness.expect(name + " of row " + key, row.getObject(name), want));
    }
  }

  private void batch() {
    // More than one of protocol v5's segments holds.
    var large = "long ".repeat(60_000);
    var insert = session.prepare("INSERT INTO events (k, c, v) VALUES ('b', ?, ?)");
    var simple = SimpleStatement.newInstance("INSERT INTO events (k, c, v) VALUES ('b', 2, ?)", "kept");
    session.execute(BatchStatement.newInstance(BatchType.LOGGED, insert.bind(1, large), simple));
    session.execute(insert.bind(2).unset("v"));
    var rows = session.execute("SELECT v FROM events WHERE k = 'b'").map(Check::cells).all();
    Harness.expect("batch", rows, List.of("kept", large));
  }

  private KeyspaceMetadata keyspace() {
    return session.getMetadata().getKeyspace(KEYSPACE).orElseThrow();
  }

  private void metadata(CqlSession other) throws Exception {
    var order = keyspace().getTable("events").orElseThrow().getClusteringColumns().values();
    Harness.expect("order", List.copyOf(order), List.of(ClusteringOrder.DESC));
    var index = keyspace().getTable("tagged").orElseThrow().getIndex("by_tag").orElseThrow();
    Harness.expect("index", index.getTarget(), "tag");
    var tokens = session.getMetadata().getTokenMap().orElseThrow();
    var key = ByteBuffer.wrap(new byte[] {'a'});
    Harness.expect("replicas", tokens.getReplicas(KEYSPACE, key).size(), 1);
    var row = session.execute("SELECT token(k) FROM events WHERE k = 'a'").one();
    Harness.expect("token", row.getToken(0), tokens.newToken(key));
    other.execute("CREATE TABLE " + KEYSPACE + ".announced (k int PRIMARY KEY)");
    Harness.eventually("schema event", () -> keyspace().getTable("announced").isPresent());
  }

  private void restart() throws Exception {
    var select = session.prepare("SELECT owner FROM leases WHERE name = ?").bind("lock");
    Harness.expect("restart", new ProcessBuilder(Harness.RESTART).inheritIO().start().waitFor(), 0);
    Harness.eventually("reconnection", () -> {
      try {
        Harness.expect("after a restart", cells(session.execute(select).one()), "bob");
        return true;
      } catch (AllNodesFailedException | ClosedConnectionException notYet) {
        return false;
      }
    });
  }
}
