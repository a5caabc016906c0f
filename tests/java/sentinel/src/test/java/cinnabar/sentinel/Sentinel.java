package cinnabar.sentinel;

import static cinnabar.support.Server.HOST;
import static cinnabar.support.Waiting.PATIENCE_MS;
import static cinnabar.support.Waiting.eventually;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Protocol;

/** A real Redis Sentinel, the program in REDIS_SENTINEL, that watches one primary. */
final class Sentinel implements AutoCloseable {
    static final String GROUP = "main";
    private static final String PROGRAM =
            Objects.requireNonNull(System.getenv("REDIS_SENTINEL"), "start the tests with tests/java/run");

    private final Process process;
    private final int port;

    Sentinel(Path directory, int primaryPort) throws IOException {
        try (var socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = socket.getLocalPort();
        }
        Path settings = Files.writeString(directory.resolve(port + ".conf"), String.join("\n",
                "bind " + HOST,
                "port " + port,
                "sentinel monitor " + GROUP + " " + HOST + " " + primaryPort + " 2",
                "sentinel down-after-milliseconds " + GROUP + " 3000",
                "sentinel failover-timeout " + GROUP + " 5000"));
        Path log = directory.resolve(port + ".txt");
        process = new ProcessBuilder(PROGRAM, settings.toString()).directory(directory.toFile())
                .redirectErrorStream(true).redirectOutput(log.toFile()).start();
        eventually(() -> assertTrue(Files.readString(log).contains("+monitor"), Files.readString(log)));
        // Its own periods are made for machines that are far apart.
        try (var client = new Jedis(HOST, port, PATIENCE_MS)) {
            client.sendCommand(Protocol.Command.SENTINEL,
                    "DEBUG info-period 500 publish-period 500 tilt-period 500".split(" "));
        }
    }

    HostAndPort address() {
        return new HostAndPort(HOST, port);
    }

    /** A number that SENTINEL MASTER tells. */
    int fact(String name) {
        try (var client = new Jedis(HOST, port, PATIENCE_MS)) {
            return Integer.parseInt(client.sentinelMaster(GROUP).get(name));
        }
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
