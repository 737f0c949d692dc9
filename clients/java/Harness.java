import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** What clients/run tells a client, and the assertions that the checks share. */
final class Harness {
  static final int PORT = Integer.parseInt(System.getenv("CQL_PORT"));
  static final String CA = System.getenv("CQL_CA");
  static final String RESTART = System.getenv("CQL_RESTART");

  /** A line of steps.txt. */
  record Step(String cql, List<Object> values, List<String> rows, String error, boolean mayfly) {
    Step {
      rows = rows == null ? List.of() : rows;
    }
  }

  private Harness() {}

  static List<Step> steps() throws IOException {
    var file = Path.of(System.getenv("CQL_STEPS")).toFile();
    return new ObjectMapper().readerFor(Step.class).<Step>readValues(file).readAll();
  }

  /** Returns a context that trusts the server's certificate alone. */
  static SSLContext tls() throws IOException, GeneralSecurityException {
    var store = KeyStore.getInstance(KeyStore.getDefaultType());
    store.load(null, null);
    try (InputStream pem = Files.newInputStream(Path.of(CA))) {
      store.setCertificateEntry("server", CertificateFactory.getInstance("X.509").generateCertificate(pem));
    }
    var trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    trust.init(store);
    var context = SSLContext.getInstance("TLS");
    context.init(null, trust.getTrustManagers(), null);
    return context;
  }

  /** Returns a list that gathers every warning and error logged from now on. */
  static List<String> watchWarnings() {
    var warnings = new CopyOnWriteArrayList<String>();
    Logger.getLogger("").addHandler(new Handler() {
      @Override
      public void publish(LogRecord entry) {
        if (entry.getLevel().intValue() >= Level.WARNING.intValue()) {
          warnings.add(entry.getMessage());
        }
      }

      @Override
      public void flush() {}

      @Override
      public void close() {}
    });
    return warnings;
  }

  static void expect(String what, Object got, Object want) {
    if (!Objects.equals(got, want)) {
      throw new AssertionError(what + ": got " + got + ", want " + want);
    }
  }

  static void eventually(String what, BooleanSupplier holds) throws InterruptedException {
    var deadline = Instant.now().plusSeconds(30);
    while (!holds.getAsBoolean()) {
      if (Instant.now().isAfter(deadline)) {
        throw new AssertionError(what + ": timed out");
      }
      Thread.sleep(50);
    }
  }
}
