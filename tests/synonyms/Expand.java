import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.lucene.analysis.Analyzer;
import org.apache.lucene.analysis.TokenStream;
import org.apache.lucene.analysis.core.KeywordAnalyzer;
import org.apache.lucene.analysis.core.WhitespaceAnalyzer;
import org.apache.lucene.analysis.en.EnglishAnalyzer;
import org.apache.lucene.analysis.standard.StandardAnalyzer;
import org.apache.lucene.analysis.synonym.SolrSynonymParser;
import org.apache.lucene.analysis.synonym.SynonymGraphFilter;
import org.apache.lucene.analysis.synonym.SynonymMap;
import org.apache.lucene.analysis.tokenattributes.CharTermAttribute;

/**
 * Parses a synonym file under several of Lucene's analysers, and fails if one refuses it. Then prints what each line of
 * standard input expands to, with tabs between the terms. Terms are kept whole there, so they show their escaping.
 */
public class Expand {
    public static void main(String[] arguments) throws Exception {
        Path file = Path.of(arguments[0]);
        parse(file, new WhitespaceAnalyzer());
        parse(file, new StandardAnalyzer());
        if (List.of(arguments).contains("--english")) {
            parse(file, new EnglishAnalyzer());
        }
        Analyzer whole = new KeywordAnalyzer();
        SynonymMap synonyms = parse(file, whole);
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        PrintStream out = new PrintStream(System.out, true, StandardCharsets.UTF_8);
        for (String query; (query = in.readLine()) != null; ) {
            List<String> terms = new ArrayList<>();
            try (TokenStream stream = new SynonymGraphFilter(whole.tokenStream("", query), synonyms, false)) {
                CharTermAttribute term = stream.addAttribute(CharTermAttribute.class);
                stream.reset();
                while (stream.incrementToken()) {
                    terms.add(term.toString());
                }
                stream.end();
            }
            out.println(String.join("\t", terms));
        }
    }

    static SynonymMap parse(Path file, Analyzer analyzer) throws Exception {
        SolrSynonymParser parser = new SolrSynonymParser(true, true, analyzer);
        parser.parse(Files.newBufferedReader(file));
        return parser.build();
    }
}
