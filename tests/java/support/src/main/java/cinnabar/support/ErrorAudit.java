package cinnabar.support;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import java.util.regex.Pattern;

/**
 * Clients swallow some errors and fall back, so passing scenarios do not prove that every command
 * was understood. Unknown commands and bad syntax have the code ERR, and the server counts those:
 * the count must be exactly what the test has announced, on Redis as on Cinnabar.
 */
public final class ErrorAudit {
    private final List<ToLongFunction<Map<String, String>>> expected = new ArrayList<>();

    /** The test provokes this many. */
    public void expect(int count) {
        expected.add(info -> count);
    }

    /** The client provokes one for each call of this command. */
    public void expectOnePerCallOf(String command) {
        expected.add(info -> figure(info, "cmdstat_" + command, "calls"));
    }

    void check(String report) {
        var info = Inline.fields(report);
        long count = expected.stream().mapToLong(each -> each.applyAsLong(info)).sum();
        var clues = report.lines().filter(line -> line.matches("errorstat_.*|.*(failed|rejected)_calls=[1-9].*"));
        assertEquals(count, figure(info, "errorstat_ERR", "count"), "ERR replies, given " + clues.toList());
    }

    private static long figure(Map<String, String> info, String line, String name) {
        var matcher = Pattern.compile("\\b" + name + "=(\\d+)").matcher(info.getOrDefault(line, ""));
        return matcher.find() ? Long.parseLong(matcher.group(1)) : 0;
    }
}
