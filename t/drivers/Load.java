import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.UUID;

/**
 * Loads orders through pgjdbc, for t/028_scope_drivers.pl.
 *
 * <p>Each argument is a URL. It is used for a sound load and for one with a duplicate, each of
 * which prints a line.
 */
public final class Load {
  private static final int BATCHES = 3;
  private static final int ROWS = 100;

  private static long rowsMade = 0;

  private Load() {}

  /** Returns a key that is new, in no order. */
  private static long nextKey() {
    return ++rowsMade * 61_813 % 100_003;
  }

  private static void add(PreparedStatement insert, long key) throws SQLException {
    insert.setLong(1, key);
    insert.setObject(2, new UUID(key, 0));
    insert.setInt(3, (int) (key % 1000));
    insert.addBatch();
  }

  /** Commits whatever the driver lets it, and returns the calls that failed. */
  private static String load(Connection conn, boolean duplicate) throws SQLException {
    String outcome = "ok";
    long key = 0;

    try (PreparedStatement insert =
             conn.prepareStatement("INSERT INTO orders (id, ref, customer) VALUES (?, ?, ?)")) {
      for (int batch = 0; batch < BATCHES; batch++) {
        for (int row = 0; row < ROWS; row++) {
          key = nextKey();
          add(insert, key);
        }
        insert.executeBatch();
      }
      try {
        if (duplicate) {
          add(insert, key);
          insert.executeBatch();
        }
      } catch (SQLException error) {
        outcome = "executeBatch " + error.getSQLState();
      }
    }

    try {
      conn.commit();
    } catch (SQLException error) {
      outcome = "commit " + error.getSQLState();
    }
    return outcome;
  }

  /** Runs both loads for each URL. */
  public static void main(String[] urls) throws SQLException {
    for (String url : urls) {
      for (boolean duplicate : new boolean[] {false, true}) {
        try (Connection conn = DriverManager.getConnection(url);
             Statement statement = conn.createStatement()) {
          conn.setAutoCommit(false);
          String outcome = load(conn, duplicate);

          conn.setAutoCommit(true);
          try (ResultSet report = statement.executeQuery("SELECT report()")) {
            report.next();
            System.out.println(outcome + ", " + report.getString(1));
          }
        }
      }
    }
  }
}
