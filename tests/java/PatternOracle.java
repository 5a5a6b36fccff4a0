// Answers questions about java.util.regex for the differential tests in src/pattern.

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;

/**
 * Prints Java's version, then answers each line of input: a pattern and its values, as UTF-8 in
 * hexadecimal with commas between. The answer is "invalid", or a character for each value: 1 if it
 * matches as a whole, 0 if not, and ? if Java itself fails.
 */
final class PatternOracle {
    private PatternOracle() {}

    public static void main(String[] arguments) throws IOException {
        System.out.println(Runtime.version().feature());
        try (BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8))) {
            input.lines().map(line -> answer(line.split(",", -1))).forEach(System.out::println);
        }
    }

    private static String answer(String[] fields) {
        Pattern pattern;
        try {
            pattern = Pattern.compile(decode(fields[0]));
        } catch (PatternSyntaxException refusal) {
            return "invalid";
        }
        StringBuilder verdicts = new StringBuilder();
        for (int index = 1; index < fields.length; index++) {
            verdicts.append(verdict(pattern, decode(fields[index])));
        }
        return verdicts.toString();
    }

    private static char verdict(Pattern pattern, String value) {
        try {
            return pattern.matcher(value).matches() ? '1' : '0';
        } catch (RuntimeException | StackOverflowError failure) {
            return '?';
        }
    }

    private static String decode(String field) {
        return new String(HexFormat.of().parseHex(field), StandardCharsets.UTF_8);
    }
}
